#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/host/board/quirks/quirks.h"

enum { ESCAPE = 0x0f, POST_PORT = 0x80, POST_REAL_MODE = 0x30, POST_THAW = 0x38, POST_END = 0x40 };
enum { BIOS_START = 0xe0000, BIOS_END = 0x100000, RSDP_RSDT = 16, FIRST_ENTRY = 36 };
enum { CHECKSUM = 9, FADT_FLAGS = 112, FIX_RTC = 6, HW_REDUCED_ACPI = 20 };

uint64_t qemu_plugin_insn_vaddr(const struct qemu_insn *insn);
void qemu_system_powerdown_request(void);

static struct {
    bool ec, mute_ec, reduced, fix_rtc, bare_msrs, bad_bank, press, stuck_uefi, registers;
    char *caches;
} quirks;

unsigned sleeps;
static bool has_ended;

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

static void on_post_code(void *port, uint64_t offset, uint64_t code, unsigned size)
{
    (void)port;
    (void)offset;
    (void)size;
    if (code == POST_REAL_MODE && sleeps)
        registers_at_waking_vector();
    if (code == POST_THAW && quirks.press && sleeps >= 2)
        qemu_system_powerdown_request();
    has_ended |= code == POST_END;
}

/* After the run's end, only UEFI runs in the lower half. */
static void spin_after_the_end(unsigned cpu, void *unused)
{
    static bool said;

    (void)unused;
    if (has_ended) {
        if (!said)
            fputs("quirks: UEFI is stuck\n", stderr);
        said = true;
        usleep(10000);
        qemu.restore_state(qemu.cpu((int)cpu), HOST_PC);
        qemu.leave_block(qemu.cpu((int)cpu));
    }
}

static void on_translate(uint64_t id, struct qemu_tb *tb)
{
    (void)id;
    if (!(qemu_plugin_insn_vaddr(qemu.insn(tb, 0)) >> 63)) {
        if (quirks.stuck_uefi)
            qemu.on_insn(qemu.insn(tb, 0), spin_after_the_end, NEEDS_REGISTERS, NULL);
        return;
    }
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
        if (quirks.bad_bank && (opcode == RDMSR || opcode == WRMSR))
            msrs_spoil_bank(insn, opcode == WRMSR);
        if (quirks.registers)
            registers_watch(insn, opcode);
        if (quirks.caches)
            caches_watch(insn, opcode == WBINVD);
    }
}

static void on_reset(void *unused)
{
    static bool built;

    (void)unused;
    has_ended = false;
    if (built)
        return;
    built = true;
    msrs_find_cpus();
    if (quirks.ec || quirks.mute_ec)
        ec_attach(quirks.mute_ec);
    if (quirks.registers || quirks.press || quirks.stuck_uefi)
        port_attach(POST_PORT, NULL, on_post_code);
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
        {"bad-bank=on", &quirks.bad_bank},
        {"press=on", &quirks.press},
        {"stuck-uefi=on", &quirks.stuck_uefi},
    };

    for (size_t i = 0; i < sizeof(switches) / sizeof(*switches); i++)
        if (strcmp(argument, switches[i].word) == 0) {
            *switches[i].on = true;
            return true;
        }
    if (sscanf(argument, "caches=%m[^\n]", &quirks.caches) == 1)
        return true;
    if (registers_take_argument(argument))
        return quirks.registers = true;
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
