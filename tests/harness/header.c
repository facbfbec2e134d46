#include "tests/harness/header.h"

#include "drivers/clock/rtc.h"
#include "drivers/firmware/smbios.h"
#include "kernel/cpu/identity.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/x86.h"
#include "kernel/lib/random.h"
#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "kernel/mm/layout.h"
#include "kernel/mm/page.h"
#include "kernel/options/options.h"
#include "kernel/record/recorder.h"
#include "tests/harness/core_type.h"
#include "tests/harness/encoding.h"

enum { RSDP_OEM_ID = 9, OEM_ID_LENGTH = 6 };

static uint64_t run_id;

/* Why this is known to be emulation; empty if it is not. Firmware may change CPUID at a wake. */
static char emulation_sign[96];

/* Not every emulator announces a hypervisor: Bochs does not, and QEMU can be told not to. */
void identify_platform(const struct boot_info *boot)
{
    static const char *const table_makers[] = {"BOCHS ", "VBOX  ", "BHYVE ", "VRTUAL", "Xen*"};
    static const char *const brands[] = {"*QEMU*", "*ptemu*", "*Simics*"};
    static const char *const makers[] = {"QEMU", "Bochs", "VMware*", "innotek*", "Xen"};
    const char *system_maker = smbios_names()->system_vendor;
    struct text sign = text_in(emulation_sign, sizeof(emulation_sign));
    struct slice maker = {(const char *)boot->rsdp + RSDP_OEM_ID, OEM_ID_LENGTH};
    struct cpu_identity cpu;

    cpu_identify(&cpu);
    if (cpu.virtualized)
        text_add(&sign, "hypervisor \"%s\"", cpu.hypervisor);
    for (size_t i = 0; !sign.length && i < ARRAY_SIZE(table_makers); i++)
        if (glob_matches(slice_of(table_makers[i]), maker))
            text_add(&sign, "ACPI tables by \"%.*s\"", SLICE_ARGS(maker));
    for (size_t i = 0; !sign.length && i < ARRAY_SIZE(brands); i++)
        if (glob_matches(slice_of(brands[i]), slice_of(cpu.brand)))
            text_add(&sign, "a CPU named \"%s\"", cpu.brand);
    for (size_t i = 0; !sign.length && i < ARRAY_SIZE(makers); i++)
        if (glob_matches(slice_of(makers[i]), slice_of(system_maker)))
            text_add(&sign, "a system made by \"%s\"", system_maker);
}

const char *platform_kind(void)
{
    return *emulation_sign ? "emulation" : "silicon";
}

uint32_t build_id(void)
{
    static uint32_t checksum;

    if (!checksum)
        checksum = crc32_add(0, image_start, text_end - image_start);
    return checksum;
}

void log_run_identity(void)
{
    log_note("ptwake: version=%s run=%016lx platform=%s build=0x%08x", PTWAKE_VERSION, run_id,
             platform_kind(), build_id());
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
    if (*emulation_sign)
        log_note("platform: emulation, %s", emulation_sign);
    else
        log_note("platform: silicon (no hypervisor, and no sign of an emulator that ptwake knows)");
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

static void log_date(void)
{
    struct rtc_date date;

    if (rtc_read_date(&date))
        log_note("date: %04u-%02u-%02uT%02u:%02u:%02u", date.year, date.month, date.day,
                 date.time / 3600, date.time / 60 % 60, date.time % 60);
}

static void count_core(void *counts)
{
    __atomic_fetch_add((unsigned *)counts + core_type(), 1, __ATOMIC_RELAXED);
}

static void log_cpus(void)
{
    unsigned counts[CORE_TYPES] = {0};
    struct text types = TEXT(64);

    smp_call_all(count_core, counts);
    for (enum core_type type = 0; type < CORE_TYPES; type++)
        if (counts[type])
            text_add(&types, "%s%s:%u", types.length ? "," : "", core_type_word(type),
                     counts[type]);
    log_note("cpus: count=%u types=%s", cpu_online_count(), types.data);
}

void log_started_header(void)
{
    log_date();
    log_cpus();
}
