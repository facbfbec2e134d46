/*
 * Hazard:   a wake-up goes to an exclusive waiter that has found its condition true, but has not
 *           yet left the queue. The next in shared then sleeps on, with something there for it.
 * Stimulus: the test is that first waiter, and does the rest from inside its own condition.
 * Failure:  the second waiter is not woken.
 */
#include "tests/sched/pool.h"

struct shared {
    struct thread_pool pool;
    struct wait_queue queue;
    struct thread *second;
    unsigned looks;
    bool ready;
};

static void be_second(void *context)
{
    struct shared *shared = context;

    wait_event_exclusive(&shared->queue, load_acquire(shared->ready));
}

/* Only at the second look is the caller in the queue. */
static bool look(struct shared *shared)
{
    if (!shared->looks++)
        return false;
    shared->second = pool_add(&shared->pool, "second", be_second, shared, 0, ABOVE_TEST);
    if (shared->second && !is_blocked(shared->second))
        test_error(shared->pool.t, "a thread of higher priority did not run until it blocked");
    store_release(shared->ready, true);
    wake_up(&shared->queue);
    return true;
}

static void hand_on(struct test *t)
{
    struct shared shared = {.pool.t = t};

    wait_event_exclusive(&shared.queue, look(&shared));
    if (test_ok(t) && is_blocked(shared.second))
        test_fail(t, "the second waiter sleeps on: its wake-up went to one that was leaving");
    wake_up_all(&shared.queue);
    pool_join(&shared.pool);
    test_pass(t);
}

TEST(hand_on, 333, "sched.wake-hand-on",
     "an exclusive waiter that is woken as it leaves hands the wake-up on");
