/*
 * Hazard:   `wait` becomes the context-switch count, or counts a reschedule point that did nothing.
 * Stimulus: a thread passes reschedule points, is preempted and sleeps, with and without a rival
 *           on its CPU.
 * Failure:  a wrong count of waits or of context switches.
 */
#include "tests/sched/counter.h"
#include "tests/sched/pool.h"

enum { TIMES = 5, NO_RIVAL = PRIORITY_IDLE };

struct switch_case {
    const char *label;
    void (*work)(void);
    unsigned rival_priority;
    uint64_t waits, switches;
    bool more_switches; /* `switches` is only the least */
};

struct measured {
    const struct switch_case *switch_case;
    struct thread_pool *pool;
    struct counter waits, switches;
    bool finished;
};

static void pass_points(void)
{
    for (int i = 0; i < TIMES; i++)
        reschedule_point();
}

static void pass_points_pinned(void)
{
    preempt_disable();
    pass_points();
    preempt_enable();
}

static void spin(void)
{
    spin_for_ticks(TIMES);
}

static void sleep_briefly(void)
{
    for (int i = 0; i < TIMES; i++)
        thread_sleep(MILLISECOND);
}

static void run_rival(void *context)
{
    struct measured *waiter = context;

    while (!load_acquire(waiter->finished))
        reschedule_point();
}

/* It starts the rival itself, which could otherwise keep the test off a lone CPU. */
static void run_waiter(void *context)
{
    struct measured *waiter = context;
    unsigned rival_priority = waiter->switch_case->rival_priority;

    if (rival_priority != NO_RIVAL)
        pool_add(waiter->pool, "rival", run_rival, waiter, this_cpu()->index, rival_priority);
    counter_start(&waiter->switches, "context-switches", SOFTWARE_PER_THREAD, 0);
    counter_start(&waiter->waits, "wait", SOFTWARE_PER_THREAD, 1);
    waiter->switch_case->work();
    counter_stop(&waiter->waits);
    counter_stop(&waiter->switches);
    store_release(waiter->finished, true);
}

static void run(struct test *t, const struct switch_case *switch_case)
{
    struct thread_pool pool = {.t = t}, rivals = {.t = t};
    struct measured waiter = {.switch_case = switch_case, .pool = &rivals};

    test_context(t, "%s", switch_case->label);
    if (!pool_add(&pool, "waiter", run_waiter, &waiter, cpu_last_online(), PRIORITY_HIGHEST))
        return;
    pool_join(&pool);
    pool_join(&rivals);
    expect_eq(t, waiter.waits.event.count, switch_case->waits, "waits");
    expect_range(t, waiter.switches.event.count, switch_case->switches,
                 switch_case->more_switches ? UINT64_MAX : switch_case->switches,
                 "context switches");
    if (waiter.waits.samples && switch_case->waits &&
        !counter_sampled_in(&waiter.waits, (uintptr_t)switch_case->work))
        test_fail(t, "the call site %#lx is not in the function that gave way",
                  waiter.waits.last.site);
}

static void wait_reschedule(struct test *t)
{
    static const struct switch_case cases[] = {
        {"an equal wants the CPU", pass_points, PRIORITY_HIGHEST, TIMES, TIMES, true},
        {"nothing to do", pass_points, NO_RIVAL, 0, 0, false},
        {"only a lower thread wants the CPU", pass_points, ABOVE_TEST, 0, 0, false},
        {"preemption is off", pass_points_pinned, PRIORITY_HIGHEST, 0, 0, true},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        run(t, &cases[i]);
    test_pass(t);
}

static void wait_none(struct test *t)
{
    run(t, &(struct switch_case){"preempted", spin, PRIORITY_HIGHEST, 0, TIMES, true});
    run(t, &(struct switch_case){"timed sleeps", sleep_briefly, NO_RIVAL, 0, TIMES, false});
    test_pass(t);
}

TEST(wait_reschedule, 331, "sched.wait-reschedule",
     "a reschedule point counts one wait if it gives way, and else none");
TEST(wait_none, 331, "sched.wait-none",
     "preemption and a timed sleep count context switches, and no wait");
