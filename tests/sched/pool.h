/* The threads that a test starts, and ways to wait for them that hold on a machine of any speed. */
#pragma once

#include "kernel/cpu/smp.h"
#include "kernel/sched/thread.h"
#include "tests/harness/expect.h"

enum { POOL_MAX = 16, ANY_CPU = CPUS_MAX };

/* The test's own thread has normal priority, on CPU 0. */
enum { BELOW_TEST = PRIORITY_NORMAL - 1, ABOVE_TEST = PRIORITY_NORMAL + 1 };

struct thread_pool {
    struct test *t;
    bool stopping; /* threads that loop must watch this */
    unsigned size;
    struct thread *members[POOL_MAX];
};

/* Starts a thread. NULL, with an ERROR, if that cannot be done. */
struct thread *pool_add(struct thread_pool *pool, const char *name, void (*function)(void *context),
                        void *context, unsigned cpu, unsigned priority);

/* Joins them all. The pool is then empty, and can be used again. */
void pool_join(struct thread_pool *pool);

/* A thread that never blocks, and shows where it last ran. */
struct spinner {
    struct thread_pool *pool;
    struct thread *thread;
    uint64_t spins;
    unsigned cpu; /* ANY_CPU until it has run */
};

bool pool_add_spinner(struct thread_pool *pool, struct spinner *spinner, unsigned cpu,
                      unsigned priority);

/* Sleeps until `condition` holds, and gives false if it does not in `answer_ms=`. No wait event. */
#define eventually(condition) \
    poll_until((condition) || (thread_sleep(200 * MICROSECOND), false), CPU_ANSWER_NS)

static inline bool is_blocked(const struct thread *thread)
{
    return load_acquire(thread->place) == THREAD_BLOCKED;
}

/* A timer that only notes that it ran out. Its `expired` function is raise_flag(). */
struct flag_timer {
    struct timer timer;
    bool expired;
};

void raise_flag(struct timer *timer);

/* Spins until the caller's CPU, which must be its only one, has taken at least so many ticks. */
void spin_for_ticks(unsigned ticks);

/* Gives a SKIP if only one CPU is online. */
bool have_second_cpu(struct test *t);
