#include <stdio.h>
#include <string.h>

#include "tests/host/board/quirks/quirks.h"

enum { ESCAPE = 0x0f, WBINVD = 0x09, WRMSR = 0x30, RDMSR = 0x32 };
enum { BIOS_START = 0xe0000, BIOS_END = 0x100000, RSDP_RSDT = 16, FIRST_ENTRY = 36 };
enum { CHECKSUM = 9, FADT_FLAGS = 112, FIX_RTC = 6, HW_REDUCED_ACPI = 20 };

uint64_t qemu_plugin_insn_vaddr(const struct qemu_insn *insn);

static struct {
    bool ec, mute_ec, reduced, fix_rtc, bare_msrs, sloppy_msrs;
    char *caches;
} quirks;

unsigned sleeps;

static uint32_t peek(uint64_t address)
{
    uint32_t value;

    qemu.physical_rw(address, &value, sizeof(value), false);
    return value;
}

static void add_to_byte(uint64_t address, int amount)
{
    uint8_t byte = peek(address) + amount;

    qemu.physical_rw(address, &byte, 1, true);
}

/* Under SeaBIOS, where the FADT is the first table of the RSDT. */
static void set_fadt_flag(unsigned bit)
{
    for (uint64_t rsdp = BIOS_START; rsdp < BIOS_END; rsdp += 16)
        if (!memcmp((uint32_t[]){peek(rsdp), peek(rsdp + 4)}, "RSD PTR ", 8)) {
            uint32_t fadt = peek(peek(rsdp + RSDP_RSDT) + FIRST_ENTRY);

            add_to_byte(fadt + FADT_FLAGS + bit / 8, 1 << bit % 8);
            add_to_byte(fadt + CHECKSUM, -(1 << bit % 8));
            return;
        }
}

static void on_translate(uint64_t id, struct qemu_tb *tb)
{
    (void)id;
    if (!(qemu_plugin_insn_vaddr(qemu.insn(tb, 0)) >> 63))
        return;
    /* GRUB has copied only the RSDP. */
    if (quirks.reduced || quirks.fix_rtc)
        set_fadt_flag(quirks.reduced ? HW_REDUCED_ACPI : FIX_RTC);
    quirks.reduced = quirks.fix_rtc = false;
    for (size_t i = 0; i < qemu.insn_count(tb); i++) {
        struct qemu_insn *insn = qemu.insn(tb, i);
        uint8_t bytes[2] = {0};

        qemu_insn_bytes(insn, bytes, sizeof(bytes));

        uint8_t opcode = bytes[0] == ESCAPE ? bytes[1] : 0;

        if (quirks.bare_msrs && (opcode == RDMSR || opcode == WRMSR))
            msrs_make_bare(insn);
        if (quirks.sloppy_msrs && (opcode == RDMSR || opcode == WRMSR))
            msrs_make_sloppy(insn, opcode == WRMSR);
        if (quirks.caches)
            caches_watch(insn, opcode == WBINVD);
    }
}

static void on_reset(void *unused)
{
    static bool built;

    (void)unused;
    if (built)
        return;
    built = true;
    msrs_find_cpus();
    if (quirks.ec || quirks.mute_ec)
        ec_attach(quirks.mute_ec);
}

static void on_suspend(struct qemu_notifier *self, void *unused)
{
    (void)self;
    (void)unused;
    sleeps++;
    if (quirks.caches)
        caches_report(quirks.caches);
}

static bool take_argument(const char *argument)
{
    const struct {
        const char *word;
        bool *on;
    } switches[] = {
        {"ec=on", &quirks.ec},
        {"mute-ec=on", &quirks.mute_ec},
        {"reduced=on", &quirks.reduced},
        {"fix-rtc=on", &quirks.fix_rtc},
        {"bare-msrs=on", &quirks.bare_msrs},
        {"sloppy-msrs=on", &quirks.sloppy_msrs},
    };

    for (size_t i = 0; i < sizeof(switches) / sizeof(*switches); i++)
        if (strcmp(argument, switches[i].word) == 0) {
            *switches[i].on = true;
            return true;
        }
    if (sscanf(argument, "caches=%m[^\n]", &quirks.caches) == 1)
        return true;
    fprintf(stderr, "quirks: unknown argument %s\n", argument);
    return false;
}

EXPORTED int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
    static struct qemu_notifier suspend = {.notify = on_suspend};

    if (!qemu_bind(info) || info->max_cpus > CPUS_MAX)
        return -1;
    for (int i = 0; i < argc; i++)
        if (!take_argument(argv[i]))
            return -1;
    qemu.on_reset(on_reset, NULL);
    qemu.on_suspend(&suspend);
    qemu.on_translate(id, on_translate);
    return 0;
}
