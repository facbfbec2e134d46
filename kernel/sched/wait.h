/* Wait queues, empty when all zeros. docs/suites/sched.md says where the `wait` event fires. */
#pragma once

#include "kernel/lib/spinlock.h"
#include "kernel/perf/software.h"
#include "kernel/time/timer.h"

struct wait_queue {
    struct spinlock lock;
    struct list waiters; /* the shared ones, and then the exclusive ones in order of arrival */
};

struct waiter {
    bool exclusive;

    bool queued;
    struct thread *thread;
    struct list_node node;
};

/* Wakes every shared waiter, and the first exclusive one or all of them. Safe in an interrupt. */
void wake_up(struct wait_queue *queue);
void wake_up_all(struct wait_queue *queue);

/* Each sleeps until `condition` holds. With a timeout, it gives whether it does. */
#define wait_event(queue, condition) ((void)WAIT_EVENT(queue, condition, false, FOREVER))
#define wait_event_for(queue, condition, ns) WAIT_EVENT(queue, condition, false, ns)
#define wait_event_exclusive(queue, condition) ((void)WAIT_EVENT(queue, condition, true, FOREVER))
#define wait_event_exclusive_for(queue, condition, ns) WAIT_EVENT(queue, condition, true, ns)

/* Sleeps until the next wake-up, and misses any that came before. False after the timeout. */
#define sleep_on(queue) ((void)sleep_on_at(queue, FOREVER, THIS_SITE))
#define sleep_on_for(queue, ns) sleep_on_at(queue, ns, THIS_SITE)

/* A voluntary reschedule point: gives way if a thread of no lower priority wants this CPU. */
#define reschedule_point() reschedule_point_at(THIS_SITE)

/*
 * The waiter joins the queue before it looks at the condition, and the waker sets the condition
 * before it looks at the queue. The queue's lock orders the two, so one sees the other.
 */
#define WAIT_EVENT(queue, condition, is_exclusive, timeout_ns)        \
    ({                                                                \
        bool wait_met = (condition);                                  \
        if (!wait_met) {                                              \
            struct waiter wait_entry = {.exclusive = (is_exclusive)}; \
            uint64_t wait_until = time_after(timeout_ns);             \
            for (bool wait_in_time = true;;) {                        \
                wait_prepare(queue, &wait_entry, THIS_SITE);          \
                wait_met = (condition);                               \
                if (wait_met || !wait_in_time)                        \
                    break;                                            \
                wait_in_time = wait_block(wait_until);                \
            }                                                         \
            wait_finish(queue, &wait_entry);                          \
        }                                                             \
        wait_met;                                                     \
    })

void wait_prepare(struct wait_queue *queue, struct waiter *waiter, uintptr_t site);
bool wait_block(uint64_t until);
/* Returns whether a wake-up reached the waiter since it last prepared. */
bool wait_finish(struct wait_queue *queue, struct waiter *waiter);
bool sleep_on_at(struct wait_queue *queue, uint64_t timeout_ns, uintptr_t site);
bool reschedule_point_at(uintptr_t site);

/* For a caller that holds the queue's lock. */
void wait_join_locked(struct wait_queue *queue, struct waiter *waiter);
void wait_leave_locked(struct wait_queue *queue, struct waiter *waiter);
void wake_up_locked(struct wait_queue *queue, bool all);
