/*
 * Hazard:   a wake-up goes to an exclusive waiter that has found its condition true, but has not
 *           yet left the queue. The next in line then sleeps on, with something there for it.
 * Stimulus: the test is that first waiter, and stages the rest from inside its own condition.
 * Failure:  the second waiter is not woken.
 */
#include "tests/sched/crew.h"

struct line {
    struct crew crew;
    struct wait_queue queue;
    struct thread *second;
    unsigned looks;
    bool ready;
};

static void be_second(void *context)
{
    struct line *line = context;

    wait_event_exclusive(&line->queue, load_acquire(line->ready));
}

/* Only at the second look is the caller in the queue. */
static bool look(struct line *line)
{
    if (!line->looks++)
        return false;
    line->second = crew_add(&line->crew, "second", be_second, line, 0, ABOVE_TEST);
    if (line->second && !is_blocked(line->second))
        test_error(line->crew.t, "a thread of higher priority did not run until it blocked");
    store_release(line->ready, true);
    wake_up(&line->queue);
    return true;
}

static void hand_on(struct test *t)
{
    struct line line = {.crew.t = t};

    wait_event_exclusive(&line.queue, look(&line));
    if (test_ok(t) && is_blocked(line.second))
        test_fail(t, "the second waiter sleeps on: its wake-up went to one that was leaving");
    wake_up_all(&line.queue);
    crew_dismiss(&line.crew);
    test_pass(t);
}

TEST(hand_on, 333, "sched.wake-hand-on",
     "an exclusive waiter that is woken as it leaves hands the wake-up on");
