#include "tools/ptemu/qemu/follow.h"

#include <dlfcn.h>
#include <malloc.h>
#include <string.h>

#include "tools/ptemu/model/counter.h"
#include "tools/ptemu/model/flow.h"
#include "tools/ptemu/qemu/mwait.h"

enum {
    /* After this many blocks with no trace, translating afresh is cheaper than the callbacks. */
    IDLE_BLOCKS_BEFORE_FLUSH = 1 << 25,
    /* More than either version's table of TCG operations has. */
    OPERATION_SLOTS = 32,
};

/* A block's description travels as its callback's data pointer, so nothing is allocated. */
union block_data {
    struct ptemu_block block;
    void *pointer;
};
_Static_assert(sizeof(struct ptemu_block) == sizeof(void *), "needs a 64-bit host");

/* Whether translations report their blocks. It changes only at a flush, with every CPU at rest. */
static bool reporting;

/* QEMU's own operations, of those that are wrapped and that it does not export. */
static void (*cpu_exec_enter)(struct qemu_cpu *cpu);
static void (*restore_state_to_opc)(struct qemu_cpu *cpu, const void *tb, const uint64_t *data);

static bool any_cpu_watched(void)
{
    for (unsigned i = 0; i < vcpu_count; i++)
        if (__atomic_load_n(&vcpus[i].pt.watching, __ATOMIC_RELAXED) ||
            __atomic_load_n(&vcpus[i].pt.counting, __ATOMIC_RELAXED))
            return true;
    return false;
}

void follow_flushed(uint64_t id UNUSED)
{
    reporting = any_cpu_watched();
}

void follow_cpu(struct vcpu *vcpu)
{
    if (!vcpu->pt.watching && !vcpu->pt.counting)
        return;
    vcpu->idle_blocks = 0;
    if (!reporting)
        qemu.flush_blocks(vcpu->cpu);
}

__attribute__((noinline, cold)) static void stop_reporting_if_idle(struct vcpu *vcpu)
{
    if (!any_cpu_watched())
        qemu.flush_blocks(vcpu->cpu);
}

/* QEMU shares a translation among all mappings of its page, so only RIP tells where it runs. */
static void block_begins(unsigned cpu_index UNUSED, void *data)
{
    struct vcpu *vcpu = running;

    if (vcpu->pt.watching)
        ptemu_flow_block(&vcpu->pt, vcpu->env->eip, (union block_data){.pointer = data}.block);
    else if (++vcpu->idle_blocks % IDLE_BLOCKS_BEFORE_FLUSH == 0)
        stop_reporting_if_idle(vcpu);
}

/* Each instruction takes one cycle. */
static void block_counts(unsigned cpu_index UNUSED, void *instructions)
{
    struct vcpu *vcpu = running;

    if (vcpu->pt.counting && !vcpu->mwait.waiting)
        ptemu_counter_run(&vcpu->pt, vcpu->env->hflags & HFLAG_CPL, (uintptr_t)instructions);
}

void follow_block(struct qemu_tb *tb)
{
    size_t count = qemu.insn_count(tb), size = 0;
    uint8_t last[PTEMU_MAX_INSN_BYTES];

    if (!reporting || count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        size += qemu.insn_size(qemu.insn(tb, i));

    size_t last_size = qemu_insn_bytes(qemu.insn(tb, count - 1), last, sizeof(last));
    union block_data data = {
        .block = ptemu_block_describe(size, last, last_size, vcpu_code_bits(running))};

    qemu.on_block(tb, block_begins, NEEDS_NO_REGISTERS, data.pointer);
    if (running->pt.machine->options.counter)
        qemu.on_block(tb, block_counts, NEEDS_NO_REGISTERS, (void *)count);
}

static void cpu_enters(struct qemu_cpu *cpu)
{
    vcpu_enter(cpu);
    cpu_exec_enter(cpu);
}

static struct vcpu *watched(void)
{
    return running->pt.watching ? running : NULL;
}

/* QEMU leaves a block in its middle: for a fault, or to retry an instruction on its own. */
static void block_abandoned(struct qemu_cpu *cpu, const void *tb, const uint64_t *data)
{
    struct vcpu *vcpu = watched();

    restore_state_to_opc(cpu, tb, data);
    if (vcpu)
        ptemu_flow_abandon(&vcpu->pt, vcpu->env->eip);
}

/* A delivery that faults does not return here, and the new exception comes in its place. */
static void exception_comes(struct qemu_cpu *cpu)
{
    struct vcpu *vcpu = watched();

    if (vcpu)
        ptemu_flow_before_exception(&vcpu->pt);
    qemu.deliver_exception(cpu);
    if (vcpu)
        ptemu_flow_delivered(&vcpu->pt);
}

static bool interrupt_may_come(struct qemu_cpu *cpu, int requests)
{
    struct vcpu *vcpu = watched();

    mwait_interrupt(running, requests);
    if (!vcpu)
        return qemu.deliver_interrupt(cpu, requests);
    ptemu_flow_before_interrupt(&vcpu->pt);

    const struct qemu_env *env = vcpu->env;
    uint64_t ip = env->eip, stack = env->regs[RSP];
    bool handled = qemu.deliver_interrupt(cpu, requests);

    /* Some requests, such as a poll of the APIC, are handled without any transfer. */
    if (env->eip != ip || env->regs[RSP] != stack)
        ptemu_flow_delivered(&vcpu->pt);
    return handled;
}

/* Whether a word of a CPU class points at the table that holds the two delivery functions. */
static bool is_operations(void *const *table)
{
    Dl_info first, last;

    if ((uintptr_t)table % sizeof(void *) || !dladdr(table, &first) ||
        !dladdr(table + OPERATION_SLOTS - 1, &last) || first.dli_fbase != last.dli_fbase)
        return false;
    return table[qemu.slots.exception] == qemu.deliver_exception &&
           table[qemu.slots.interrupt] == qemu.deliver_interrupt;
}

/*
 * No plugin call tells of interrupts, and guessing them from addresses fails after an indirect
 * branch. So the CPU class gets a copy of its table of operations, with four of them wrapped.
 */
void follow_events(struct qemu_cpu *cpu)
{
    static void *wrapped[OPERATION_SLOTS];
    void **class = *(void ***)cpu;
    size_t words = malloc_usable_size(class) / sizeof(void *), word = 0;

    while (word < words && !is_operations(class[word]))
        word++;
    if (word == words)
        qemu_give_up("cannot find the TCG operations of this QEMU's CPU (is TCG in use?)");
    memcpy(wrapped, class[word], sizeof(wrapped));
    restore_state_to_opc = wrapped[qemu.slots.restore];
    cpu_exec_enter = wrapped[qemu.slots.enter];
    wrapped[qemu.slots.enter] = cpu_enters;
    wrapped[qemu.slots.restore] = block_abandoned;
    wrapped[qemu.slots.exception] = exception_comes;
    wrapped[qemu.slots.interrupt] = interrupt_may_come;
    class[word] = wrapped;
}
