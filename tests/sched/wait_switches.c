/*
 * Hazard:   `wait` becomes the context-switch count, or counts a reschedule point that did nothing.
 * Stimulus: a thread passes reschedule points, is preempted and sleeps, with and without a rival
 *           on its CPU.
 * Failure:  a wrong count of waits or of context switches.
 */
#include "tests/sched/counter.h"
#include "tests/sched/crew.h"

enum { TIMES = 5, NO_RIVAL = PRIORITY_IDLE };

struct trial {
    const char *label;
    void (*work)(void);
    unsigned rival_priority;
    uint64_t waits, switches;
    bool more_switches; /* `switches` is only the least */
};

struct subject {
    const struct trial *trial;
    struct crew *crew;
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

static void doze(void)
{
    for (int i = 0; i < TIMES; i++)
        thread_sleep(MILLISECOND);
}

static void be_rival(void *context)
{
    struct subject *subject = context;

    while (!load_acquire(subject->finished))
        reschedule_point();
}

/* It starts the rival itself, which could otherwise keep the test off a lone CPU. */
static void be_subject(void *context)
{
    struct subject *subject = context;
    unsigned rival_priority = subject->trial->rival_priority;

    if (rival_priority != NO_RIVAL)
        crew_add(subject->crew, "rival", be_rival, subject, this_cpu()->index, rival_priority);
    counter_start(&subject->switches, "context-switches", SOFTWARE_PER_THREAD, 0);
    counter_start(&subject->waits, "wait", SOFTWARE_PER_THREAD, 1);
    subject->trial->work();
    counter_stop(&subject->waits);
    counter_stop(&subject->switches);
    store_release(subject->finished, true);
}

static void run(struct test *t, const struct trial *trial)
{
    struct crew crew = {.t = t}, rivals = {.t = t};
    struct subject subject = {.trial = trial, .crew = &rivals};

    test_context(t, "%s", trial->label);
    if (!crew_add(&crew, "subject", be_subject, &subject, far_cpu(), PRIORITY_HIGHEST))
        return;
    crew_dismiss(&crew);
    crew_dismiss(&rivals);
    expect_count(t, "waits", subject.waits.event.count, trial->waits);
    if (!trial->more_switches || subject.switches.event.count < trial->switches)
        expect_count(t, "context switches", subject.switches.event.count, trial->switches);
    if (subject.waits.samples && trial->waits &&
        !counter_sampled_in(&subject.waits, (uintptr_t)trial->work))
        test_fail(t, "the call site %#lx is not in the function that gave way",
                  subject.waits.last.site);
}

static void wait_reschedule(struct test *t)
{
    static const struct trial trials[] = {
        {"an equal wants the CPU", pass_points, PRIORITY_HIGHEST, TIMES, TIMES, true},
        {"nothing to do", pass_points, NO_RIVAL, 0, 0, false},
        {"only a lower thread wants the CPU", pass_points, ABOVE_TEST, 0, 0, false},
        {"preemption is off", pass_points_pinned, PRIORITY_HIGHEST, 0, 0, true},
    };

    for (size_t i = 0; i < ARRAY_SIZE(trials); i++)
        run(t, &trials[i]);
    test_pass(t);
}

static void wait_none(struct test *t)
{
    run(t, &(struct trial){"preempted", spin, PRIORITY_HIGHEST, 0, TIMES, true});
    run(t, &(struct trial){"timed sleeps", doze, NO_RIVAL, 0, TIMES, false});
    test_pass(t);
}

TEST(wait_reschedule, 331, "sched.wait-reschedule",
     "a reschedule point counts one wait if it gives way, and else none");
TEST(wait_none, 331, "sched.wait-none",
     "preemption and a timed sleep count context switches, and no wait");
