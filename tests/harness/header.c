#include "tests/harness/header.h"

#include "drivers/firmware/smbios.h"
#include "kernel/cpu/identity.h"
#include "kernel/cpu/x86.h"
#include "kernel/lib/random.h"
#include "kernel/log/log.h"
#include "kernel/mm/page.h"
#include "kernel/options/options.h"
#include "kernel/record/recorder.h"

static uint64_t run_id;

const char *platform_kind(void)
{
    struct cpu_identity cpu;

    cpu_identify(&cpu);
    return cpu.virtualized ? "emulation" : "silicon";
}

void log_run_identity(void)
{
    log_note("ptwake: version=%s run=%016lx platform=%s", PTWAKE_VERSION, run_id, platform_kind());
}

void log_run_header(void)
{
    uint64_t entropy = read_tsc();
    struct text changed = TEXT(LOG_LINE_MAX);
    struct cpu_identity cpu;

    run_id = random_next(&entropy);
    options_format_changed(&options, &changed);
    if (!options.seed)
        options.seed = 1 + random_below(&entropy, UINT32_MAX);
    if (recorder_run())
        run_id = recorder_run()->id;
    cpu_identify(&cpu);

    log_run_identity();
    if (*options.label)
        log_note("label: %s", options.label);
    if (cpu.virtualized)
        log_note("platform: emulation, hypervisor \"%s\"", cpu.hypervisor);
    else
        log_note("platform: silicon (CPUID announces no hypervisor)");
    log_note("cpu: %s family %#x model %#x stepping %u, \"%s\"", cpu.vendor, cpu.family, cpu.model,
             cpu.stepping, cpu.brand);
    log_note("microcode: %#x", cpu.microcode);
    log_note("options: %s", changed.length ? changed.data : "(defaults)");
    log_note("seed: %lu", options.seed);
}

void log_machine_header(const struct boot_info *boot)
{
    static const char *const paths[] = {
        [BOOT_UEFI_LOADER] = "UEFI",
        [BOOT_MULTIBOOT2_UEFI] = "UEFI and Multiboot2",
        [BOOT_MULTIBOOT2_BIOS] = "BIOS and Multiboot2",
    };
    const struct smbios_names *names = smbios_names();

    log_note("firmware: %s, version %s of %s", names->firmware_vendor, names->firmware_version,
             names->firmware_date);
    log_note("system: %s, %s", names->system_vendor, names->system_product);
    log_note("uuid: %s", names->system_uuid);
    log_note("board: %s, %s", names->board_vendor, names->board_product);
    log_note("boot: through %s, loaded at %#lx, %lu MiB free", paths[boot->path],
             image_load_address, page_free_bytes() / MIB);
}
