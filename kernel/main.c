/* The start-up list: the only place in the kernel that names drivers. */
#include "drivers/acpi/acpi.h"
#include "drivers/acpi/tables.h"
#include "drivers/clock/calibrate.h"
#include "drivers/console/screen.h"
#include "drivers/console/serial.h"
#include "drivers/firmware/smbios.h"
#include "drivers/irq/external.h"
#include "drivers/irq/lapic.h"
#include "drivers/pt/pt.h"
#include "kernel/cpu/cpu.h"
#include "kernel/log/console.h"
#include "kernel/log/log.h"
#include "kernel/mm/heap.h"
#include "kernel/mm/page.h"
#include "kernel/mm/paging.h"
#include "kernel/options/console_spec.h"
#include "kernel/options/syntax.h"
#include "kernel/payload.h"
#include "kernel/perf/irq_work.h"
#include "kernel/time/clock.h"
#include "kernel/time/watchdog.h"

/* The command line overrides the file. */
static bool read_options(const struct boot_info *boot, struct text *error)
{
    options_set_defaults(&options);
    if (boot->config_size > CONFIG_FILE_MAX)
        text_add(error, "ptwake.cfg is larger than %d bytes", CONFIG_FILE_MAX);
    else if (boot->command_line_size > COMMAND_LINE_MAX)
        text_add(error, "the command line is longer than %d characters", COMMAND_LINE_MAX);
    else if (options_parse_file(&options, (struct slice){boot->config, boot->config_size}, error))
        options_parse_words(&options, (struct slice){boot->command_line, boot->command_line_size},
                            error);
    return !error->length;
}

void kernel_main(struct boot_info *boot)
{
    struct text usage_error = TEXT(OPTION_ERROR_MAX);

    cpu_init_boot();

    bool options_good = read_options(boot, &usage_error);
    struct console_spec consoles = console_spec_of(options.console);

    /* The order of the calls that join the syscore chain is also the order of resuming. */
    console_init();
    for (size_t i = 0; i < consoles.port_count; i++)
        serial_console_add(consoles.ports[i], options.baud);

    page_init(&boot->memory);
    paging_init();
    if (consoles.screen)
        screen_console_add(&boot->framebuffer);
    payload_begin(options_good ? NULL : usage_error.data);
    heap_init();

    log_step("reading firmware's tables");
    smbios_init(boot->efi_system_table);
    acpi_tables_init(boot->rsdp);

    log_step("starting the clock and interrupts");
    clock_init(calibrate_tsc_hz());
    external_irqs_init();
    lapic_init();
    irq_work_init();
    watchdog_init();
    irq_enable();

    log_step("starting ACPI");
    acpi_init();

    log_step("starting Intel PT");
    pt_init();

    end_run(payload_run(boot));
}
