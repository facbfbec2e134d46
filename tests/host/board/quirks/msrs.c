/* QEMU reads an unknown MSR as 0, where a real CPU faults or has something to say. */
#include "tests/host/board/quirks/quirks.h"

#define HOST_PC ((uintptr_t)__builtin_return_address(0))
#define CORRECTED_ERROR UINT64_C(0x9400000000000135)
#define UNCORRECTED_ERROR UINT64_C(0xb200000000000151)

enum { VECTOR_GP = 13, INSN_SIZE = 2 };
enum { FEATURE_CONTROL = 0x3a, MC1_STATUS = 0x405, MC1_ADDR = 0x406 };

static struct qemu_env *envs[CPUS_MAX];
static unsigned errors_cleared[CPUS_MAX];

void msrs_find_cpus(void)
{
    for (int i = 0; i < CPUS_MAX && qemu.cpu(i); i++) {
        struct qemu_env *env = (void *)qemu.cpu(i);

        while (env->eip != 0xfff0 || env->segments[SEGMENT_CS].base != 0xffff0000)
            env = (void *)((uint64_t *)env + 1);
        envs[i] = env;
    }
}

/* Those of every x86-64, and those that come with Intel PT and a performance unit. */
static bool must_exist(uint32_t msr)
{
    static const uint32_t ranges[][2] = {
        {0x1b, 0x1b},   {0x277, 0x277},           {0x38e, 0x391},
        {0x560, 0x58f}, {0xc0000080, 0xc0000084}, {0xc0000100, 0xc0000102},
    };

    for (size_t i = 0; i < sizeof(ranges) / sizeof(*ranges); i++)
        if (ranges[i][0] <= msr && msr <= ranges[i][1])
            return true;
    return false;
}

static void refuse_optional(unsigned cpu, void *unused)
{
    (void)unused;
    if (!must_exist(envs[cpu]->regs[RCX]))
        qemu.raise(envs[cpu], VECTOR_GP, 0, HOST_PC);
}

/* The bank holds one error at boot, and another after the first wake. */
static uint64_t bank_status(unsigned cpu)
{
    if (errors_cleared[cpu] == 0)
        return CORRECTED_ERROR;
    return errors_cleared[cpu] == 1 && sleeps ? UNCORRECTED_ERROR : 0;
}

static void read_sloppy(unsigned cpu, void *unused)
{
    struct qemu_env *env = envs[cpu];
    uint32_t msr = env->regs[RCX];
    uint64_t value;

    (void)unused;
    if (msr == FEATURE_CONTROL)
        value = !sleeps;
    else if (msr == MC1_STATUS)
        value = bank_status(cpu);
    else if (msr == MC1_ADDR)
        value = 0xabc000;
    else
        return;
    qemu.restore_state(qemu.cpu((int)cpu), HOST_PC);
    env->regs[RAX] = (uint32_t)value;
    env->regs[RDX] = value >> 32;
    env->eip += INSN_SIZE;
    qemu.leave_block(qemu.cpu((int)cpu));
}

static void write_sloppy(unsigned cpu, void *unused)
{
    (void)unused;
    errors_cleared[cpu] += (uint32_t)envs[cpu]->regs[RCX] == MC1_STATUS;
}

void msrs_make_bare(struct qemu_insn *insn)
{
    qemu.on_insn(insn, refuse_optional, NEEDS_REGISTERS, NULL);
}

void msrs_make_sloppy(struct qemu_insn *insn, bool writes)
{
    qemu.on_insn(insn, writes ? write_sloppy : read_sloppy, NEEDS_REGISTERS, NULL);
}
