/* Choosing the next thread on this CPU: the switch, preemption, the tick, idling and freezing. */
#include "kernel/log/panic.h"
#include "kernel/mm/space.h"
#include "kernel/options/options.h"
#include "kernel/sched/rcu.h"
#include "kernel/sched/run_queue.h"
#include "kernel/sched/scheduler.h"

#define IDLE_POLL_NS (20 * MICROSECOND)

PER_CPU struct run_queue run_queue_of_cpu;
struct thread *freezer;
static void (*idle_wait)(void);

static void put_back(struct run_queue *queue, struct thread *thread, bool may_block)
{
    if (thread == queue->idle)
        return;
    if (thread->place == THREAD_DEAD) {
        queue->load--;
    } else if (may_block && thread->blocking) {
        thread->place = THREAD_BLOCKED;
        queue->load--;
    } else if (is_misplaced(thread, queue->cpu)) {
        thread->place = THREAD_MOVING;
        queue->load--;
    } else {
        enqueue(queue, thread);
    }
}

static struct thread *take_next(struct run_queue *queue)
{
    struct thread *next = load_acquire(freezer);

    if (!queue->levels_in_use || load_acquire(queue->cpu->state) != CPU_ONLINE)
        return queue->idle;
    if (!next)
        next = queued_thread(queue->levels[top_priority(queue)].first);
    else if (load_acquire(next->place) != THREAD_QUEUED || next->cpu != queue->cpu->index)
        return queue->idle;
    dequeue(queue, next);
    next->place = THREAD_RUNNING;
    return next;
}

/* The first thing that a thread does when it gets the CPU. The queue is still locked. */
void finish_switch(struct thread *previous)
{
    struct run_queue *queue = this_run_queue();
    struct thread *self = thread_current();
    enum thread_place place = previous->place;

    spin_unlock_raw(&queue->lock);
    if (previous == queue->idle)
        tick_resume();
    else if (place == THREAD_MOVING)
        place_thread(previous);
    else if (place == THREAD_DEAD)
        complete(&previous->ended);
    if (self->ran_on != self->cpu) {
        if (self->ran_on != CPUS_MAX)
            software_event_fire(SOFTWARE_CPU_MIGRATIONS, THIS_SITE);
        self->ran_on = self->cpu;
    }
}

static inline void switch_to_best(bool may_block, uintptr_t site)
{
    struct cpu *cpu = this_cpu();
    struct run_queue *queue = per_cpu_ptr(&run_queue_of_cpu, cpu);
    struct thread *self = cpu->thread;

    if (cpu->preempt_count)
        panic("thread %s gives up the CPU with preemption off", self->name);
    spin_lock_raw(&queue->lock);
    cpu->must_reschedule = false;
    put_back(queue, self, may_block);

    struct thread *next = take_next(queue);

    if (next == self) {
        spin_unlock_raw(&queue->lock);
        return;
    }
    if (self != queue->idle)
        software_event_fire(SOFTWARE_CONTEXT_SWITCHES, site);
    if (next->space) {
        cpu->kernel_rsp = cpu->tss.rsp[0] = next->stack_top;
        space_load(cpu, next->space);
    }
    cpu->thread = next;
    finish_switch(switch_stacks(self, next));
}

void schedule(bool may_block)
{
    struct thread *self = thread_current();

    if (self->events.followers.first)
        events_switch_out(self);
    switch_to_best(may_block, (uintptr_t)__builtin_return_address(0));
    if (self->events.followers.first)
        events_switch_in(self);
}

void unlock_and_kick(struct run_queue *queue, bool reschedule)
{
    struct cpu *cpu = queue->cpu;
    bool interrupt = reschedule && !cpu->must_reschedule && cpu != this_cpu() && !queue->polling;

    if (reschedule)
        store_release(cpu->must_reschedule, true);
    spin_unlock_raw(&queue->lock);
    if (interrupt)
        smp_interrupt(cpu->index, VECTOR_RESCHEDULE);
}

void scheduler_kick(unsigned index)
{
    bool irq = irq_save();

    spin_lock_raw(&run_queue_at(index)->lock);
    unlock_and_kick(run_queue_at(index), true);
    irq_restore(irq);
    preempt_if_due();
}

void preempt_after_interrupt(void)
{
    struct cpu *cpu = this_cpu();

    /* The idle loop looks for itself. */
    while (load_acquire(cpu->must_reschedule) && !cpu->preempt_count &&
           cpu->thread->priority != PRIORITY_IDLE) {
        schedule(false);
        cpu = this_cpu();
    }
}

void preempt_if_due(void)
{
    if (load_acquire(this_cpu()->must_reschedule) && irq_enabled()) {
        irq_disable();
        rcu_tick();
        preempt_after_interrupt();
        irq_enable();
    }
}

bool scheduler_tick(void)
{
    struct run_queue *queue = this_run_queue();
    struct thread *self = thread_current();

    events_tick();
    if (self == queue->idle)
        return false;
    if (load_acquire(queue->movable) && !load_acquire(freezer))
        push_thread(queue);
    spin_lock_raw(&queue->lock);
    bool slice_over = top_priority(queue) >= self->priority;

    INJECT(INJECT_NO_PREEMPT, slice_over = false);
    unlock_and_kick(queue, slice_over || is_misplaced(self, queue->cpu));
    return true;
}

bool scheduler_cpu_is_idle(unsigned index)
{
    struct run_queue *queue = run_queue_at(index);

    spin_lock_raw(&queue->lock);
    bool idle = queue->cpu->thread == queue->idle;

    spin_unlock_raw(&queue->lock);
    return idle;
}

void scheduler_become_idle(void (*function)(void))
{
    call_on_stack(this_run_queue()->idle->stack_top, function);
}

/* Under the lock, so that a waker either sends its interrupt or is seen by the next check. */
static void set_polling(struct run_queue *queue, bool polling)
{
    spin_lock_raw(&queue->lock);
    queue->polling = polling;
    spin_unlock_raw(&queue->lock);
}

/* Work that comes at once is cheaper to see by polling than by a halt and an interrupt. */
static void poll_for_work(struct run_queue *queue)
{
    set_polling(queue, true);
    poll_until((timers_poll(), load_acquire(queue->cpu->must_reschedule)), IDLE_POLL_NS);
    set_polling(queue, false);
}

void scheduler_idle(void)
{
    struct run_queue *queue = this_run_queue();
    struct cpu *cpu = queue->cpu;

    irq_disable();
    for (;;) {
        schedule(false);
        if (load_acquire(cpu->state) == CPU_LEAVING) {
            evict_misplaced(queue);
            rcu_tick();
            cpu_leave();
        }
        if (!load_acquire(cpu->must_reschedule) && !load_acquire(freezer))
            pull_thread(queue);
        poll_for_work(queue);
        while (!load_acquire(cpu->must_reschedule))
            (load_acquire(idle_wait) ?: cpu_wait_for_interrupt)();
    }
}

static void kick_all(void)
{
    for_each_online_cpu (index)
        scheduler_kick(index);
}

void scheduler_set_idle_wait(void (*wait)(void))
{
    store_release(idle_wait, wait);
    kick_all();
}

void threads_freeze(void)
{
    store_release(freezer, thread_current());
    kick_all();
    for_each_online_cpu (index) {
        struct run_queue *queue = run_queue_at(index);
        struct thread *running;

        if (!poll_until((running = load_acquire(queue->cpu->thread)) == queue->idle ||
                            running == freezer,
                        CPU_ANSWER_NS))
            panic("hang: thread %s on CPU %u does not stop for a freeze", running->name, index);
    }
}

void threads_thaw(void)
{
    store_release(freezer, NULL);
    kick_all();
}
