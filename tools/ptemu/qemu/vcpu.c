#include "tools/ptemu/qemu/vcpu.h"

#include <malloc.h>
#include <string.h>

#define APIC_PAGE UINT64_C(0xfee00000) /* also where an MSI is written */
#define APIC_BASE_X2APIC BIT(10)
#define APIC_SPURIOUS_ENABLED BIT(8)
#define LVT_VECTOR_AND_MODE BITS(10, 0)
#define LVT_MASKED BIT(16)
#define COMMAND_TO_SELF (BIT(18) | BIT(14))
#define CR0_PAGING BIT(31)
#define CR4_PAE BIT(5)

enum { APIC_ID = 0x20, APIC_SPURIOUS = 0xf0, APIC_COMMAND = 0x300, APIC_LVT_PERFORMANCE = 0x340 };
enum { XAPIC_ID_SHIFT = 24, MSI_DESTINATION_SHIFT = 12, MSI_BROADCAST = 0xff, X2APIC_MSRS = 0x800 };

struct vcpu vcpus[VCPUS_MAX];
unsigned vcpu_count;
_Thread_local struct vcpu *running;

static bool in_reset_state(const struct qemu_env *env)
{
    return env->eip == 0xfff0 && env->segments[SEGMENT_CS].selector == 0xf000 &&
           env->segments[SEGMENT_CS].base == 0xffff0000 && env->cr[0] == 0x60000010 &&
           (env->hflags & (HFLAG_CPL | HFLAG_CODE_32 | HFLAG_CODE_64)) == 0;
}

/* Finding the registers by their reset values also proves that struct qemu_env is right. */
static size_t find_env(struct qemu_cpu *cpu)
{
    size_t size = malloc_usable_size(cpu);

    for (size_t at = 0; at + sizeof(struct qemu_env) <= size; at += sizeof(uint64_t))
        if (in_reset_state((struct qemu_env *)((char *)cpu + at)))
            return at;
    qemu_give_up("cannot find the registers in this QEMU's CPU");
}

/* After a reset RDX holds the CPU's signature, and the other general registers are 0. */
static size_t count_earlier_regs(const struct qemu_env *env)
{
    for (size_t count = 0; count <= 16; count += 16) {
        struct vcpu guess = {.regs = (uint64_t *)env - count};

        if (guess.regs[RDX] && guess.regs[RDX] == vcpu_cpuid(&guess, LEAF_BASIC, 0).eax)
            return count;
    }
    qemu_give_up("cannot find the general registers in this QEMU's CPU");
}

static void check_clock(const struct vcpu *vcpu)
{
    int64_t tsc = (int64_t)qemu.tsc(vcpu->regs);

    if (qemu.ticks->latest != tsc)
        qemu_give_up("cannot find where this QEMU keeps the TSC");
}

void vcpu_attach(struct vcpu *vcpu, struct qemu_cpu *cpu)
{
    static size_t env_offset, earlier_regs;
    bool is_first = !env_offset;

    if (is_first)
        env_offset = find_env(cpu);
    vcpu->env = (struct qemu_env *)((char *)cpu + env_offset);
    if (is_first)
        earlier_regs = count_earlier_regs(vcpu->env);
    vcpu->regs = (uint64_t *)vcpu->env - earlier_regs;
    vcpu->cpu = cpu;
    if (is_first)
        check_clock(vcpu);
}

void vcpu_enter(const struct qemu_cpu *cpu)
{
    if (running && running->cpu == cpu)
        return;
    for (unsigned i = 0; i < vcpu_count; i++)
        if (vcpus[i].cpu == cpu)
            running = &vcpus[i];
}

unsigned vcpu_code_bits(const struct vcpu *vcpu)
{
    if (vcpu->env->hflags & HFLAG_CODE_64)
        return 64;
    return vcpu->env->hflags & HFLAG_CODE_32 ? 32 : 16;
}

void vcpu_load(const struct vcpu *vcpu, uint64_t address, void *bytes, size_t size, bool is_code)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] =
            qemu_load_byte(vcpu->regs, vcpu->env->hflags & HFLAG_CPL, address + i, is_code);
}

struct ptemu_cpuid vcpu_cpuid(const struct vcpu *vcpu, uint32_t leaf, uint32_t subleaf)
{
    struct ptemu_cpuid answer;

    qemu.cpuid(vcpu->regs, leaf, subleaf, &answer.eax, &answer.ebx, &answer.ecx, &answer.edx);
    return answer;
}

static void read_memory(uint64_t address, void *bytes, size_t size)
{
    qemu.physical_rw(address, bytes, size, false);
}

static void write_memory(uint64_t address, const void *bytes, size_t size)
{
    qemu.physical_rw(address, (void *)bytes, size, true);
}

static uint64_t read_tsc(const struct ptemu_cpu *pt)
{
    return qemu.tsc(vcpus[pt->index].regs);
}

static void restart_tsc(void)
{
    qemu.ticks->offset -= (int64_t)qemu.tsc(vcpus[0].regs);
    qemu.ticks->latest = 0;
}

static struct ptemu_place read_place(const struct ptemu_cpu *pt)
{
    const struct vcpu *vcpu = &vcpus[pt->index];
    const struct qemu_env *env = vcpu->env;

    return (struct ptemu_place){
        .ip = env->eip,
        .cs_base = env->segments[SEGMENT_CS].base,
        .cr3 = env->cr[3],
        .cpl = env->hflags & HFLAG_CPL,
        .bits = vcpu_code_bits(vcpu),
        .pae = env->cr[0] & CR0_PAGING && env->cr[4] & CR4_PAE && !(env->hflags & HFLAG_LONG_MODE),
        .smm = env->hflags & HFLAG_SMM,
    };
}

static void read_condition(const struct ptemu_cpu *pt, uint64_t *rflags, uint64_t *rcx)
{
    const struct vcpu *vcpu = &vcpus[pt->index];

    *rflags = qemu.arithmetic_flags(vcpu->regs, (int)vcpu->env->cc_op);
    *rcx = vcpu->regs[RCX];
}

static bool in_x2apic_mode(void)
{
    return qemu.apic_base_msr(qemu.current_apic()) & APIC_BASE_X2APIC;
}

/* Reads or writes a register of this thread's APIC, the way that the guest would in its mode. */
static uint32_t apic_access(unsigned offset, uint32_t value, bool write)
{
    uint64_t *regs = running->regs, saved[RDX + 1];

    if (!in_x2apic_mode()) {
        qemu.physical_rw(APIC_PAGE + offset, &value, sizeof(value), write);
        return value;
    }
    memcpy(saved, regs, sizeof(saved));
    regs[RCX] = X2APIC_MSRS + offset / 16;
    regs[RAX] = value;
    regs[RDX] = 0;
    (write ? qemu.wrmsr : qemu.rdmsr)(regs);
    value = regs[RAX];
    memcpy(regs, saved, sizeof(saved));
    return value;
}

/*
 * QEMU's APIC stores the performance entry but never fires it; an MSI has the same effect. An ID
 * that no MSI can name takes an IPI, which the guest could notice in its command register.
 */
static void send_pmi(const struct ptemu_cpu *pt UNUSED)
{
    if (!qemu.current_apic())
        return;

    uint32_t entry = apic_access(APIC_LVT_PERFORMANCE, 0, false);
    uint32_t message = entry & LVT_VECTOR_AND_MODE;
    uint64_t id = apic_access(APIC_ID, 0, false) >> (in_x2apic_mode() ? 0 : XAPIC_ID_SHIFT);

    if (entry & LVT_MASKED || !(apic_access(APIC_SPURIOUS, 0, false) & APIC_SPURIOUS_ENABLED))
        return;
    apic_access(APIC_LVT_PERFORMANCE, entry | LVT_MASKED, true);
    if (id < MSI_BROADCAST)
        write_memory(APIC_PAGE + (id << MSI_DESTINATION_SHIFT), &message, sizeof(message));
    else
        apic_access(APIC_COMMAND, COMMAND_TO_SELF | message, true);
}

const struct ptemu_host vcpu_host = {
    .read = read_memory,
    .write = write_memory,
    .tsc = read_tsc,
    .place = read_place,
    .condition = read_condition,
    .pmi = send_pmi,
    .restart_tsc = restart_tsc,
};
