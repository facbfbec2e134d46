/* The start-up list. The order of joining the syscore chain is also the order of resuming. */
#include "drivers/counter/counter.h"
#include "drivers/firmware/cpuid_limit.h"
#include "drivers/firmware/smbios.h"
#include "drivers/pt/pt.h"
#include "kernel/cpu/cpu.h"
#include "kernel/cpu/trampoline.h"
#include "kernel/log/log.h"
#include "kernel/mm/heap.h"
#include "kernel/mm/page.h"
#include "kernel/mm/paging.h"
#include "kernel/options/syntax.h"
#include "kernel/payload.h"
#include "kernel/power/phase.h"
#include "kernel/start/start.h"

static void read_command_line(const struct boot_info *boot, struct text *error)
{
    struct text why = TEXT(OPTION_ERROR_MAX);
    const char *where =
        boot->path == BOOT_UEFI_LOADER
            ? "in the load options that firmware, a shell or a boot manager gave ptwake.efi"
            : "on the boot loader's command line";

    if (!options_parse_words(&options, (struct slice){boot->command_line, boot->command_line_size},
                             &why))
        text_add(error, "%s: %s", where, why.data);
}

/* The command line overrides the file. */
static bool read_options(const struct boot_info *boot, struct text *error)
{
    options_set_defaults(&options);
    if (boot->config_size > CONFIG_FILE_MAX)
        text_add(error, "ptwake.cfg is larger than %d bytes", CONFIG_FILE_MAX);
    else if (boot->command_line_size > COMMAND_LINE_MAX)
        text_add(error, "the command line is longer than %d characters", COMMAND_LINE_MAX);
    else if (options_parse_file(&options, (struct slice){boot->config, boot->config_size}, error))
        read_command_line(boot, error);
    return !error->length;
}

void kernel_main(struct boot_info *boot)
{
    struct text usage_error = TEXT(OPTION_ERROR_MAX);

    cpu_init_boot();

    bool options_good = read_options(boot, &usage_error);

    cpuid_limit_clear();
    phase_enter(PHASE_BOOT);
    start_early_consoles(boot);
    page_init(&boot->memory);
    start_from_hibernation(boot);
    paging_init();
    start_mapped_consoles(boot);
    heap_init();
    smbios_init(boot->efi_system_table);
    if (!boot->efi_system_table)
        trampoline_park_in_bios(map_device(BIOS_SEGMENT_START, BIOS_SEGMENT_SIZE, UNCACHED));
    payload_begin(boot, options_good ? NULL : usage_error.data);

    start_firmware_tables(boot);
    payload_name_machine(boot);
    start_late_output(boot);
    start_interrupts();
    start_platform();
    payload_prepare();
    counter_init();
    log_step("starting Intel PT");
    pt_init();
    start_other_cpus();

    phase_enter(PHASE_AWAKE);
    end_run(payload_run());
}
