/*
 * Each callback runs just before its instruction. It either returns, and QEMU executes the
 * instruction, or does the work itself and leaves the block. QEMU 7.2 does not save registers for
 * a callback, but it has saved them for the helper that each of these instructions calls.
 */
#include "tools/ptemu/qemu/intercept.h"

#include <string.h>

#include "tools/ptemu/model/counter.h"
#include "tools/ptemu/model/cpuid.h"
#include "tools/ptemu/model/decoder.h"
#include "tools/ptemu/model/flow.h"
#include "tools/ptemu/model/msr.h"
#include "tools/ptemu/qemu/follow.h"
#include "tools/ptemu/qemu/mwait.h"

#define HOST_PC ((uintptr_t)__builtin_return_address(0))
#define EFLAGS_RESUME BIT(16)
#define CR4_RDPMC_IN_ANY_RING BIT(8)

enum { VECTOR_UD = 6, VECTOR_GP = 13 };
enum { ESCAPE = 0x0f, WRMSR = 0x30, RDMSR = 0x32, RDPMC = 0x33, CPUID = 0xa2, GROUP_15 = 0xae };
enum { GROUP_7 = 0x01, MONITOR_IN_GROUP = 0xc8, MWAIT_IN_GROUP = 0xc9 };
enum { PREFIX_REP = 0xf3, PTWRITE_IN_GROUP = 4 };

static uint64_t next_ip(const struct vcpu *vcpu, uintptr_t size)
{
    return (vcpu->env->eip + size) & BITS(vcpu_code_bits(vcpu) - 1, 0);
}

/* After qemu.restore_state(), and none of the three returns. */
static void retire(struct vcpu *vcpu, uintptr_t size)
{
    vcpu->env->eip = next_ip(vcpu, size);
    vcpu->env->eflags &= ~EFLAGS_RESUME;
    vcpu->env->hflags &= ~HFLAG_INTERRUPT_SHADOW;
    qemu.leave_block(vcpu->cpu);
}

static void retire_with(struct vcpu *vcpu, uint64_t edx_eax, uintptr_t size)
{
    vcpu->regs[RAX] = (uint32_t)edx_eax;
    vcpu->regs[RDX] = edx_eax >> 32;
    retire(vcpu, size);
}

static void raise_gp(struct vcpu *vcpu)
{
    qemu.raise(vcpu->regs, VECTOR_GP, 0, 0);
}

static void on_cpuid(unsigned cpu_index UNUSED, void *size)
{
    struct vcpu *vcpu = running;
    uint64_t *regs = vcpu->regs;
    uint32_t leaf = regs[RAX], subleaf = regs[RCX];

    if (!ptemu_cpuid_concerns(leaf))
        return;
    qemu.restore_state(vcpu->cpu, HOST_PC);

    struct ptemu_cpuid answer = vcpu_cpuid(vcpu, leaf, subleaf);

    ptemu_cpuid_amend(&vcpu->pt, leaf, subleaf, &answer);
    regs[RAX] = answer.eax;
    regs[RBX] = answer.ebx;
    regs[RCX] = answer.ecx;
    regs[RDX] = answer.edx;
    retire(vcpu, (uintptr_t)size);
}

/* Outside ring 0, QEMU raises the #GP itself. */
static bool takes_msr_access(const struct vcpu *vcpu)
{
    return !(vcpu->env->hflags & HFLAG_CPL) && ptemu_msr_concerns(&vcpu->pt, vcpu->regs[RCX]);
}

static void on_rdmsr(unsigned cpu_index UNUSED, void *size)
{
    struct vcpu *vcpu = running;
    uint64_t *regs = vcpu->regs, value;

    if (!takes_msr_access(vcpu))
        return;
    qemu.restore_state(vcpu->cpu, HOST_PC);
    if (!ptemu_msr_read(&vcpu->pt, regs[RCX], &value))
        raise_gp(vcpu);
    retire_with(vcpu, value, (uintptr_t)size);
}

static void on_wrmsr(unsigned cpu_index UNUSED, void *size)
{
    struct vcpu *vcpu = running;
    const uint64_t *regs = vcpu->regs;
    uint64_t value = regs[RDX] << 32 | (uint32_t)regs[RAX];

    if (!takes_msr_access(vcpu))
        return;
    qemu.restore_state(vcpu->cpu, HOST_PC);
    if (!ptemu_msr_write(&vcpu->pt, regs[RCX], value, next_ip(vcpu, (uintptr_t)size)))
        raise_gp(vcpu);
    follow_cpu(vcpu);
    retire(vcpu, (uintptr_t)size);
}

static uint64_t linear(const struct vcpu *vcpu, unsigned segment, uint64_t offset)
{
    if (vcpu_code_bits(vcpu) != 64)
        return (uint32_t)(vcpu->env->segments[segment].base + offset);
    return segment >= SEGMENT_FS ? vcpu->env->segments[segment].base + offset : offset;
}

static void on_rdpmc(unsigned cpu_index UNUSED, void *size)
{
    struct vcpu *vcpu = running;
    uint64_t *regs = vcpu->regs;
    uint32_t counter = regs[RCX];

    qemu.restore_state(vcpu->cpu, HOST_PC);
    if (counter >= ptemu_counter_count(&vcpu->pt) ||
        (vcpu->env->hflags & HFLAG_CPL && !(vcpu->env->cr[4] & CR4_RDPMC_IN_ANY_RING)))
        raise_gp(vcpu);
    retire_with(vcpu, ptemu_counter_read(&vcpu->pt, MSR_PMC0 + counter), (uintptr_t)size);
}

/* Outside ring 0, QEMU raises the #UD for this and for MWAIT. */
static void on_monitor(unsigned cpu_index UNUSED, void *size)
{
    struct vcpu *vcpu = running;
    const uint64_t *regs = vcpu->regs;

    if (vcpu->env->hflags & HFLAG_CPL)
        return;
    qemu.restore_state(vcpu->cpu, HOST_PC);
    if ((uint32_t)regs[RCX])
        raise_gp(vcpu);
    mwait_monitor(vcpu, linear(vcpu, SEGMENT_DS, regs[RAX] & BITS(vcpu_code_bits(vcpu) - 1, 0)));
    retire(vcpu, (uintptr_t)size);
}

static void on_mwait(unsigned cpu_index UNUSED, void *size)
{
    struct vcpu *vcpu = running;

    if (vcpu->env->hflags & HFLAG_CPL)
        return;
    qemu.restore_state(vcpu->cpu, HOST_PC);
    if ((uint32_t)vcpu->regs[RCX] > 1)
        raise_gp(vcpu);
    retire(vcpu, mwait_poll(vcpu, next_ip(vcpu, (uintptr_t)size)) ? (uintptr_t)size : 0);
}

static uint64_t register_value(const struct vcpu *vcpu, ZydisRegister name, uint64_t rip)
{
    if (name == ZYDIS_REGISTER_NONE)
        return 0;
    if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_IP)
        return rip;
    return vcpu->regs[ZydisRegisterGetId(name)];
}

/* Does not return if the load faults. */
static uint64_t operand_value(struct vcpu *vcpu, const ZydisDecodedInstruction *insn,
                              const ZydisDecodedOperand *operand)
{
    uint64_t rip = next_ip(vcpu, insn->length);

    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return register_value(vcpu, operand->reg.value, rip);

    uint64_t offset = register_value(vcpu, operand->mem.base, rip) + operand->mem.disp.value +
                      register_value(vcpu, operand->mem.index, rip) * operand->mem.scale;
    uint64_t address = linear(vcpu, ZydisRegisterGetId(operand->mem.segment),
                              offset & BITS(insn->address_width - 1, 0));
    uint64_t value = 0;

    vcpu_load(vcpu, address, &value, operand->size / 8, false);
    return le64toh(value);
}

/* QEMU stopped reading this instruction when it found it invalid, so it is fetched again. */
static void on_ptwrite(unsigned cpu_index UNUSED, void *data UNUSED)
{
    struct vcpu *vcpu = running;
    ZydisDecoder decoder = ptemu_decoder(vcpu_code_bits(vcpu));
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecodedInstruction insn;
    uint8_t bytes[PTEMU_MAX_INSN_BYTES];
    ZyanStatus status = ZYDIS_STATUS_NO_MORE_DATA;

    qemu.restore_state(vcpu->cpu, HOST_PC);
    for (size_t size = 0; size < sizeof(bytes) && status == ZYDIS_STATUS_NO_MORE_DATA; size++) {
        vcpu_load(vcpu, linear(vcpu, SEGMENT_CS, vcpu->env->eip + size), &bytes[size], 1, true);
        status = ZydisDecoderDecodeFull(&decoder, bytes, size + 1, &insn, operands);
    }
    if (ZYAN_FAILED(status) || insn.mnemonic != ZYDIS_MNEMONIC_PTWRITE)
        qemu.raise(vcpu->regs, VECTOR_UD, 0, 0);

    uint64_t value = operand_value(vcpu, &insn, &operands[0]);

    if (vcpu->pt.watching)
        ptemu_flow_ptwrite(&vcpu->pt, vcpu->env->eip, value, operands[0].size / 8);
    retire(vcpu, insn.length);
}

/* LOCK is left out: it makes each of these instructions invalid. */
static bool is_prefix(uint8_t byte, unsigned bits)
{
    static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3};

    return memchr(legacy, byte, sizeof(legacy)) || (bits == 64 && byte >> 4 == 4);
}

/* `opcode` follows the escape byte. */
static qemu_callback *callback_for(const uint8_t *opcode, bool has_rep)
{
    const struct ptemu_options *options = &running->pt.machine->options;

    switch (opcode[0]) {
    case CPUID:
        return on_cpuid;
    case RDMSR:
        return on_rdmsr;
    case WRMSR:
        return on_wrmsr;
    case RDPMC:
        return options->counter ? on_rdpmc : NULL;
    case GROUP_7:
        if (options->c_states && opcode[1] == MONITOR_IN_GROUP)
            return on_monitor;
        return options->c_states && opcode[1] == MWAIT_IN_GROUP ? on_mwait : NULL;
    case GROUP_15:
        if (!has_rep || field(opcode[1], BITS(5, 3)) != PTWRITE_IN_GROUP)
            return NULL;
        return ptemu_features(running->pt.core) & HAS_PTWRITE ? on_ptwrite : NULL;
    default:
        return NULL;
    }
}

void intercept_insn(struct qemu_insn *insn)
{
    uint8_t bytes[PTEMU_MAX_INSN_BYTES + 3] = {0};
    size_t size = qemu_insn_bytes(insn, bytes, PTEMU_MAX_INSN_BYTES), prefixes = 0;

    while (is_prefix(bytes[prefixes], vcpu_code_bits(running)))
        prefixes++;
    if (bytes[prefixes] != ESCAPE)
        return;

    qemu_callback *callback =
        callback_for(bytes + prefixes + 1, memchr(bytes, PREFIX_REP, prefixes));

    if (callback)
        qemu.on_insn(insn, callback, NEEDS_REGISTERS, (void *)size);
}
