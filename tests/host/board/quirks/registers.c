/* Firmware that forgets: MSRs, CPUID, PCI registers, the RTC and RAM that change in a sleep. */
#include <stdio.h>
#include <string.h>

#include "tests/host/board/quirks/quirks.h"

enum { RULES_MAX = 64, MISC_ENABLE = 0x1a0, LIMIT_CPUID = 1 << 22, CMOS_PORT = 0x70 };

void *object_resolve_path_type(const char *path, const char *type, bool *ambiguous);
const struct {
    const struct {
        const char *name;
        size_t class_size, instance_size;
    } * type;
} * object_class_by_name(const char *name);
void cpu_outb(uint32_t port, uint8_t value);

static struct msr {
    uint64_t number, cpus, before, after;
    struct {
        uint64_t value;
        unsigned sleeps_plus_1; /* a write holds until the next sleep */
    } written[CPUS_MAX];
} msrs[RULES_MAX];
static struct {
    char type[32];
    unsigned offset, bits;
} clears[RULES_MAX];
static size_t msr_count, clear_count;
static uint64_t gone = UINT64_MAX, flipped_ecx, scribble;
static unsigned date[3];

bool registers_take_argument(const char *argument)
{
    struct msr *msr = &msrs[msr_count];
    typeof(*clears) *clear = &clears[clear_count];

    if (msr_count == RULES_MAX || clear_count == RULES_MAX)
        return false;
    if (sscanf(argument, "msr=%lx:%lx:%lx:%lx", &msr->number, &msr->cpus, &msr->before,
               &msr->after) == 4)
        return ++msr_count;
    if (sscanf(argument, "clear=%31[^:]:%x:%x", clear->type, &clear->offset, &clear->bits) == 3)
        return ++clear_count;
    return sscanf(argument, "gone=%lx", &gone) == 1 ||
           sscanf(argument, "features=%lx", &flipped_ecx) == 1 ||
           sscanf(argument, "scribble=%lx", &scribble) == 1 ||
           sscanf(argument, "date=%x-%x-%x", &date[0], &date[1], &date[2]) == 3;
}

static struct msr *find_msr(unsigned cpu, uint32_t number)
{
    for (struct msr *msr = msrs; msr < msrs + msr_count; msr++)
        if (msr->number == number && msr->cpus >> cpu & 1)
            return msr;
    return NULL;
}

static uint64_t value_of(const struct msr *msr, unsigned cpu)
{
    if (msr->written[cpu].sleeps_plus_1 == sleeps + 1)
        return msr->written[cpu].value;
    return sleeps ? msr->after : msr->before;
}

static void on_msr(unsigned cpu, void *writes)
{
    struct qemu_env *env = cpu_envs[cpu];
    struct msr *msr = find_msr(cpu, env->regs[RCX]);

    if (sleeps && (uint32_t)env->regs[RCX] == gone)
        qemu.raise(env, VECTOR_GP, 0, HOST_PC);
    if (!msr)
        return;
    if (!writes)
        finish_rdmsr(cpu, value_of(msr, cpu), HOST_PC);
    if (msr->number == 0x8b) /* a write only clears the way for CPUID to load it again */
        return;
    msr->written[cpu].value = env->regs[RDX] << 32 | (uint32_t)env->regs[RAX];
    msr->written[cpu].sleeps_plus_1 = sleeps + 1;
}

static void on_cpuid(unsigned cpu, void *unused)
{
    struct qemu_env *env = cpu_envs[cpu];
    const struct msr *misc = find_msr(cpu, MISC_ENABLE);
    uint32_t leaf = env->regs[RAX], eax, ebx, ecx, edx;
    bool limited = leaf == 0 && misc && value_of(misc, cpu) & LIMIT_CPUID;

    (void)unused;
    if (!limited && !(leaf == 1 && sleeps && flipped_ecx))
        return;
    qemu.restore_state(qemu.cpu((int)cpu), HOST_PC);
    qemu.cpuid(env, leaf, 0, &eax, &ebx, &ecx, &edx);
    env->regs[RAX] = limited ? 2 : eax;
    env->regs[RBX] = ebx;
    env->regs[RCX] = limited ? ecx : ecx ^ flipped_ecx;
    env->regs[RDX] = edx;
    skip_instruction(cpu);
}

void registers_watch(struct qemu_insn *insn, uint8_t opcode)
{
    if (opcode == RDMSR || opcode == WRMSR)
        qemu.on_insn(insn, on_msr, NEEDS_REGISTERS, opcode == WRMSR ? insn : NULL);
    if (opcode == CPUID)
        qemu.on_insn(insn, on_cpuid, NEEDS_REGISTERS, NULL);
}

/* Past the write mask, which a lock has closed. A PCIDevice has two flags, and then this pointer.
 */
static uint8_t *configuration_of(const char *type)
{
    char *device = object_resolve_path_type("", type, NULL);
    uint8_t *bytes =
        *(uint8_t **)(device + object_class_by_name("device")->type->instance_size + 8);

    if (bytes[0] != 0x86 || bytes[1] != 0x80)
        qemu_give_up("quirks: this QEMU keeps a device's configuration elsewhere");
    return bytes;
}

void registers_at_waking_vector(void)
{
    static const uint8_t year_to_second[] = {9, 8, 7, 4, 2, 0};

    for (size_t i = 0; sleeps >= 2 && i < clear_count; i++)
        configuration_of(clears[i].type)[clears[i].offset] &= ~clears[i].bits;
    for (size_t i = 0; sleeps == 1 && date[1] && i < sizeof(year_to_second); i++) {
        cpu_outb(CMOS_PORT, year_to_second[i]);
        cpu_outb(CMOS_PORT + 1, i < 3 ? date[i] : 0);
    }
    if (scribble)
        qemu.physical_rw(scribble, "firmware", 8, true);
}
