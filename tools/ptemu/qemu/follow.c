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
    /* More than any release's table of TCG operations has. */
    OPERATION_SLOTS = 32,
    /* How many places before debug_excp_handler two of them are. */
    RESTORE_BEFORE_DEBUG = 3,
    ENTER_BEFORE_DEBUG = 2,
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

void follow_flushed(void)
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
static inline void block_begins_on(struct vcpu *vcpu, void *data)
{
    if (__builtin_expect(vcpu->pt.watching, true))
        ptemu_flow_block(&vcpu->pt, vcpu->env->eip, (union block_data){.pointer = data}.block);
    else if (++vcpu->idle_blocks % IDLE_BLOCKS_BEFORE_FLUSH == 0)
        stop_reporting_if_idle(vcpu);
}

__attribute__((flatten)) static void block_begins(unsigned cpu_index UNUSED, void *data)
{
    block_begins_on(running, data);
}

/* The host runs this copy faster, since its addresses are constants. */
__attribute__((flatten)) static void block_begins_on_only_cpu(unsigned cpu_index UNUSED, void *data)
{
    block_begins_on(vcpus, data);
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

    qemu.on_block(tb, vcpu_count == 1 ? block_begins_on_only_cpu : block_begins, NEEDS_NO_REGISTERS,
                  data.pointer);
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
    uint64_t ip = env->eip, stack = vcpu->regs[RSP];
    bool handled = qemu.deliver_interrupt(cpu, requests);

    /* Some requests, such as a poll of the APIC, are handled without any transfer. */
    if (env->eip != ip || vcpu->regs[RSP] != stack)
        ptemu_flow_delivered(&vcpu->pt);
    return handled;
}

/* The place of a function in a table of operations, or OPERATION_SLOTS. */
static size_t slot_of(void *const *table, const void *function)
{
    size_t slot = 0;

    while (slot < OPERATION_SLOTS && table[slot] != function)
        slot++;
    return slot;
}

/* The place of debug_excp_handler, if `table` leads to all three exported operations. */
static size_t debug_slot(void *const *table)
{
    Dl_info first, last;

    if ((uintptr_t)table % sizeof(void *) || !dladdr(table, &first) ||
        !dladdr(table + OPERATION_SLOTS - 1, &last) || first.dli_fbase != last.dli_fbase ||
        slot_of(table, qemu.deliver_exception) == OPERATION_SLOTS ||
        slot_of(table, qemu.deliver_interrupt) == OPERATION_SLOTS)
        return OPERATION_SLOTS;
    return slot_of(table, qemu.debug_handler);
}

/* The class also points at tables that lie just before this one, so the nearest is taken. */
static void **find_operations(void **class)
{
    void **found = NULL;
    size_t nearest = OPERATION_SLOTS;

    for (size_t word = 0; word < malloc_usable_size(class) / sizeof(void *); word++) {
        size_t slot = debug_slot(class[word]);

        if (slot >= RESTORE_BEFORE_DEBUG && slot < nearest) {
            nearest = slot;
            found = &class[word];
        }
    }
    if (!found)
        qemu_give_up("cannot find the TCG operations of this QEMU's CPU (is TCG in use?)");
    return found;
}

/* The two operations that have no names are known by their places, so try what they do. */
static void check_operations(const struct vcpu *vcpu)
{
    enum { SOME_IP = 0x123 };
    static const uint64_t empty_block[64], insn_data[4] = {SOME_IP};
    struct qemu_env *env = vcpu->env, before = *env;

    env->direction = 0;
    cpu_exec_enter(vcpu->cpu);
    if (env->direction != 1)
        qemu_give_up("cannot find cpu_exec_enter among this QEMU's TCG operations");
    restore_state_to_opc(vcpu->cpu, empty_block, insn_data);
    if (env->eip % PAGE_BYTES != SOME_IP)
        qemu_give_up("cannot find restore_state_to_opc among this QEMU's TCG operations");
    *env = before;
}

/*
 * No plugin call tells of interrupts, and guessing them from addresses fails after an indirect
 * branch. So the CPU class gets a copy of its table of operations, with four of them wrapped.
 */
void follow_events(const struct vcpu *vcpu)
{
    static void *wrapped[OPERATION_SLOTS];
    void **operations = find_operations(*(void ***)vcpu->cpu);

    memcpy(wrapped, *operations, sizeof(wrapped));

    void **debug = wrapped + slot_of(wrapped, qemu.debug_handler);

    restore_state_to_opc = debug[-RESTORE_BEFORE_DEBUG];
    cpu_exec_enter = debug[-ENTER_BEFORE_DEBUG];
    check_operations(vcpu);
    debug[-RESTORE_BEFORE_DEBUG] = block_abandoned;
    debug[-ENTER_BEFORE_DEBUG] = cpu_enters;
    wrapped[slot_of(wrapped, qemu.deliver_exception)] = exception_comes;
    wrapped[slot_of(wrapped, qemu.deliver_interrupt)] = interrupt_may_come;
    *operations = wrapped;
}
