/* The table of CPUs, and calls from one to another. */
#include "kernel/cpu/smp.h"

#include "kernel/cpu/trap.h"
#include "kernel/lib/spinlock.h"
#include "kernel/log/log.h"
#include "kernel/log/panic.h"
#include "kernel/options/lists.h"
#include "kernel/options/options.h"
#include "kernel/sched/preempt.h"

/* A CPU takes one call at a time. `caller` reserves the box, and only it empties it again. */
struct mailbox {
    struct cpu *caller;
    enum { CALL_NONE, CALL_POSTED, CALL_RUNNING, CALL_DONE } state;
    void (*function)(void *context);
    void *context;
};

struct cpu *cpu_table[CPUS_MAX] = {&boot_cpu};
unsigned cpu_table_size = 1;

static PER_CPU struct mailbox mailbox;
static struct spinlock failure_lock;
static char failure[128];

unsigned cpu_next_online(unsigned index)
{
    while (index < cpu_count() && !cpu_is_online(index))
        index++;
    return index;
}

unsigned cpu_online_count(void)
{
    unsigned count = 0;

    for_each_cpu (index)
        count += cpu_is_online(index);
    return count;
}

unsigned cpu_last_online(void)
{
    unsigned last = 0;

    for_each_online_cpu (index)
        last = index;
    return last;
}

unsigned cpu_last_chosen(void)
{
    unsigned last = 0;

    for_each_online_cpu (index)
        if (cpu_is_chosen(index))
            last = index;
    return last;
}

void cpu_report_failure(unsigned index, const char *what, struct text *error)
{
    struct text message = TEXT(sizeof(failure));

    text_add(&message, "CPU %u (APIC ID %#x) %s", index, cpu_apic_id(index), what);
    log_note("cpus: %s", message.data);
    if (error && !error->length)
        text_add(error, "%s", message.data);
    spin_lock(&failure_lock);
    if (!*failure) {
        struct text kept = text_in(failure, sizeof(failure));

        text_add(&kept, "%s", message.data);
    }
    spin_unlock(&failure_lock);
}

bool cpu_take_failure(struct text *message)
{
    spin_lock(&failure_lock);
    bool failed = *failure;

    text_add(message, "%s", failure);
    *failure = '\0';
    spin_unlock(&failure_lock);
    return failed;
}

void smp_interrupt(unsigned index, unsigned vector)
{
    irq_controller->send(cpu_apic_id(index), vector);
}

static void answer_call(struct trap_frame *frame)
{
    struct mailbox *box = this_cpu_ptr(&mailbox);

    (void)frame;
    if (compare_and_swap(box->state, CALL_POSTED, CALL_RUNNING)) {
        box->function(box->context);
        store_release(box->state, CALL_DONE);
    }
}

static bool post(unsigned index, void (*function)(void *context), void *context)
{
    struct mailbox *box = per_cpu_ptr(&mailbox, cpu_at(index));

    if (!poll_until(!load_acquire(box->caller) && compare_and_swap(box->caller, NULL, this_cpu()),
                    CPU_ANSWER_NS)) {
        cpu_report_failure(index, "stayed busy with an earlier call", NULL);
        return false;
    }
    box->function = function;
    box->context = context;
    store_release(box->state, CALL_POSTED);
    smp_interrupt(index, VECTOR_CALL);
    return true;
}

/* A call that has begun cannot be given up: its context may be on the caller's stack. */
static bool collect(unsigned index)
{
    struct mailbox *box = per_cpu_ptr(&mailbox, cpu_at(index));

    poll_until(load_acquire(box->state) != CALL_POSTED || !cpu_is_online(index), CPU_ANSWER_NS);

    bool answered = !compare_and_swap(box->state, CALL_POSTED, CALL_NONE);

    while (answered &&
           !poll_until(load_acquire(box->state) == CALL_DONE, options.deadline * SECOND))
        if (options.deadline)
            panic("hang: a call on CPU %u has not returned in %lu s", index, options.deadline);
    if (!answered && cpu_is_online(index) && !injected(INJECT_HIDE_SILENCE))
        cpu_report_failure(index, "did not answer a call", NULL);
    store_release(box->caller, NULL);
    return answered;
}

static void call_here(void (*function)(void *context), void *context)
{
    bool irq = irq_save();

    function(context);
    irq_restore(irq);
}

bool smp_call(unsigned index, void (*function)(void *context), void *context)
{
    bool called = true;

    preempt_disable();
    if (index == this_cpu()->index)
        call_here(function, context);
    else
        called = cpu_is_online(index) && post(index, function, context) && collect(index);
    preempt_enable();
    return called;
}

/* Boxes are reserved in order of index, so two callers cannot hold each other up for ever. */
bool smp_call_all(void (*function)(void *context), void *context)
{
    struct cpu_set posted = {0};
    bool all = true;

    preempt_disable();
    for_each_online_cpu (index) {
        if (index == this_cpu()->index)
            continue;
        if (post(index, function, context))
            cpu_set_add(&posted, index);
        else
            all = false;
    }
    call_here(function, context);
    for_each_cpu (index)
        if (cpu_set_has(&posted, index) && !collect(index) && cpu_is_online(index))
            all = false;
    preempt_enable();
    return all;
}

void smp_init(void)
{
    irq_set_handler(VECTOR_CALL, answer_call);
}
