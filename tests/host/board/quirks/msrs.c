/* QEMU reads an unknown MSR as 0, where a real CPU faults or has something to say. */
#include "tests/host/board/quirks/quirks.h"

#define CORRECTED_ERROR UINT64_C(0x9400000000000135)
#define UNCORRECTED_ERROR UINT64_C(0xb200000000000151)

enum { INSN_SIZE = 2, MC1_STATUS = 0x405, MC1_ADDR = 0x406 };

struct qemu_env *cpu_envs[CPUS_MAX];
static unsigned errors_cleared[CPUS_MAX];

void msrs_find_cpus(void)
{
    for (int i = 0; i < CPUS_MAX && qemu.cpu(i); i++) {
        struct qemu_env *env = (void *)qemu.cpu(i);

        while (env->eip != 0xfff0 || env->segments[SEGMENT_CS].base != 0xffff0000)
            env = (void *)((uint64_t *)env + 1);
        cpu_envs[i] = env;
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
    if (!must_exist(cpu_envs[cpu]->regs[RCX]))
        qemu.raise(cpu_envs[cpu], VECTOR_GP, 0, HOST_PC);
}

/* The bank holds one error at boot, and another after the first wake. */
static uint64_t bank_status(unsigned cpu)
{
    if (errors_cleared[cpu] == 0)
        return CORRECTED_ERROR;
    return errors_cleared[cpu] == 1 && sleeps ? UNCORRECTED_ERROR : 0;
}

void skip_instruction(unsigned cpu)
{
    cpu_envs[cpu]->eip += INSN_SIZE;
    qemu.leave_block(qemu.cpu((int)cpu));
}

void finish_rdmsr(unsigned cpu, uint64_t value, uintptr_t host_pc)
{
    qemu.restore_state(qemu.cpu((int)cpu), host_pc);
    cpu_envs[cpu]->regs[RAX] = (uint32_t)value;
    cpu_envs[cpu]->regs[RDX] = value >> 32;
    skip_instruction(cpu);
}

static void read_bank(unsigned cpu, void *unused)
{
    uint32_t msr = cpu_envs[cpu]->regs[RCX];

    (void)unused;
    if (msr == MC1_STATUS || msr == MC1_ADDR)
        finish_rdmsr(cpu, msr == MC1_STATUS ? bank_status(cpu) : 0xabc000, HOST_PC);
}

static void write_bank(unsigned cpu, void *unused)
{
    (void)unused;
    errors_cleared[cpu] += (uint32_t)cpu_envs[cpu]->regs[RCX] == MC1_STATUS;
}

void msrs_make_bare(struct qemu_insn *insn)
{
    qemu.on_insn(insn, refuse_optional, NEEDS_REGISTERS, NULL);
}

void msrs_spoil_bank(struct qemu_insn *insn, bool writes)
{
    qemu.on_insn(insn, writes ? write_bank : read_bank, NEEDS_REGISTERS, NULL);
}
