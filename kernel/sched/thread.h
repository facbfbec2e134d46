/* Threads. docs/suites/sched.md has the rules by which they run. */
#pragma once

#include "kernel/cpu/cpu_set.h"
#include "kernel/perf/software.h"
#include "kernel/sched/completion.h"
#include "kernel/sched/preempt.h"

enum { THREADS_MAX = 16384 };
#define THREAD_STACK_SIZE (16 * KIB)

/* A higher one always runs first. */
enum { PRIORITY_IDLE, PRIORITY_LOWEST, PRIORITY_NORMAL = 16, PRIORITY_HIGHEST = 31, PRIORITIES };

enum thread_place { THREAD_BLOCKED, THREAD_MOVING, THREAD_QUEUED, THREAD_RUNNING, THREAD_DEAD };

struct thread {
    uintptr_t saved_rsp, stack_top;
    const char *name;
    uint32_t id; /* not 0, and below 2^30 */

    /* Under the lock of the run queue of `cpu`. */
    enum thread_place place;
    unsigned cpu, ran_on;
    bool blocking;     /* it has set out to block, and nobody has woken it since */
    unsigned priority; /* the higher of the next two */
    unsigned own_priority, inherited_priority;
    unsigned only_cpu; /* the one CPU in `affinity`, or CPUS_MAX if there are more */
    struct list_node queued;

    /* For ring 3. */
    struct space *space; /* NULL if it uses only the kernel's half */
    bool cancelled;      /* it must end at its next chance */
    struct {
        bool may_own;
        struct list held; /* the locks of its own that have waiters */
        struct pi_waiter *waiting;
    } pi;

    void (*function)(void *context);
    void *context;
    struct completion ended;
    struct thread_events events;
    struct cpu_set affinity;
};

static inline struct thread *thread_current(void)
{
    struct thread *thread;

    __asm__ volatile("mov %%gs:%c1, %0" : "=r"(thread) : "i"(offsetof(struct cpu, thread)));
    return thread;
}

/* How often the calling thread has set out to wait. Two loads; valid in the sleep path too. */
static inline uint64_t thread_wait_count(void)
{
    return thread_current()->events.counts[SOFTWARE_WAIT];
}

/*
 * A thread of normal priority for any CPU, not yet started; NULL if memory is short. Stacks are
 * kept for reuse, and there are a few from the start, for when no page is free.
 */
struct thread *thread_create(const char *name, void (*function)(void *context), void *context);
void thread_start(struct thread *thread);

/* Waits for a started thread to end, and frees it. After a timeout it is still the caller's. */
void thread_join(struct thread *thread);
bool thread_join_for(struct thread *thread, uint64_t timeout_ns);

NORETURN void thread_exit(void);

/* The thread with this ID, if it has not been freed. */
struct thread *thread_find(uint32_t id);

void thread_set_priority(struct thread *thread, unsigned priority);

/*
 * NULL allows every CPU. The calling thread has moved when this returns, and another moves at
 * once. While none of its CPUs is online, a thread runs wherever it can.
 */
void thread_set_affinity(struct thread *thread, const struct cpu_set *cpus);
void thread_pin(struct thread *thread, unsigned cpu);

/* Runs `function` in the calling thread, pinned to that CPU for the while. False if offline. */
bool thread_run_on(unsigned cpu, void (*function)(void *context), void *context);

/* For at least that long. It is no `wait` event. */
void thread_sleep(uint64_t ns);

/*
 * Blocking, in two steps so that no wake-up is lost: prepare, make the thread known to its waker
 * and check the condition, then block. A wake-up after the first step cancels the second.
 * thread_block() gives false if the clock reached `until`, which may be FOREVER.
 */
static inline void thread_prepare_to_block(void)
{
    store_release(thread_current()->blocking, true);
}

static inline void thread_cancel_block(void)
{
    store_release(thread_current()->blocking, false);
}

bool thread_block(uint64_t until);

/* With interrupts off. Follow it with preempt_if_due(), unless this is an interrupt. */
void thread_wake(struct thread *thread);

/*
 * Until the thaw only the caller runs; the others stop where they could have been preempted, so
 * they hold no spinlock. Timeouts still expire, and wake-ups are kept.
 */
void threads_freeze(void);
void threads_thaw(void);
