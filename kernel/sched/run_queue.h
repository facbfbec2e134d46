/*
 * A CPU's run queue; private to this folder. Its lock is taken with interrupts off, inside any
 * other lock and never with a second queue's. It is held across a switch, so whoever takes it and
 * finds a thread not RUNNING knows that the thread has left its stack.
 */
#pragma once

#include "kernel/cpu/smp.h"
#include "kernel/sched/thread.h"

struct run_queue {
    _Alignas(CACHE_LINE_SIZE) struct spinlock lock;
    uint32_t levels_in_use;
    unsigned load;    /* threads queued or running, but for the idle one */
    unsigned movable; /* queued threads that another CPU may run */
    bool polling;     /* the idle thread watches must_reschedule, and needs no interrupt */
    struct cpu *cpu;
    struct thread *idle;
    struct list levels[PRIORITIES];
};

extern struct run_queue run_queue_of_cpu;

/* While not NULL, the only thread that may run. */
extern struct thread *freezer;

static inline struct run_queue *run_queue_at(unsigned index)
{
    return per_cpu_ptr(&run_queue_of_cpu, cpu_at(index));
}

static inline struct run_queue *this_run_queue(void)
{
    return this_cpu_ptr(&run_queue_of_cpu);
}

static inline struct thread *queued_thread(struct list_node *node)
{
    return container_of(node, struct thread, queued);
}

/* PRIORITY_IDLE if nothing is queued. */
static inline unsigned top_priority(const struct run_queue *queue)
{
    return PRIORITY_HIGHEST - __builtin_clz(load_acquire(queue->levels_in_use) | 1);
}

static inline void enqueue(struct run_queue *queue, struct thread *thread)
{
    list_append(&queue->levels[thread->priority], &thread->queued);
    queue->levels_in_use |= BIT(thread->priority);
    queue->movable += thread->only_cpu == CPUS_MAX;
    store_release(thread->place, THREAD_QUEUED);
}

static inline void dequeue(struct run_queue *queue, struct thread *thread)
{
    struct list *level = &queue->levels[thread->priority];

    list_remove(level, &thread->queued);
    if (!level->first)
        queue->levels_in_use &= ~BIT(thread->priority);
    queue->movable -= thread->only_cpu == CPUS_MAX;
}

/* schedule.c. All of these need interrupts off. */

/* Runs the best thread. With `may_block`, a caller that is `blocking` leaves the queue. */
void schedule(bool may_block);
void finish_switch(struct thread *previous);

/* Unlocks the queue, and makes its CPU choose again if `reschedule`. */
void unlock_and_kick(struct run_queue *queue, bool reschedule);

/* placement.c */

/* Whether the thread must leave this CPU. */
bool is_misplaced(const struct thread *thread, const struct cpu *cpu);

/* Queues a thread that the caller has made MOVING. */
void place_thread(struct thread *thread);

/* Sends every misplaced thread in the queue elsewhere. */
void evict_misplaced(struct run_queue *queue);

/* For an idle CPU, and for the tick of a busy one. */
void pull_thread(struct run_queue *queue);
void push_thread(struct run_queue *queue);

/* Sets what a thread inherits through the locks that it holds. */
void thread_inherit_priority(struct thread *thread, unsigned priority);

/* switch.asm. It returns when the caller runs again, with the thread that ran before it. */
struct thread *switch_stacks(struct thread *from, struct thread *to);
NORETURN void call_on_stack(uintptr_t top, void (*function)(void));
void thread_entry(void);
