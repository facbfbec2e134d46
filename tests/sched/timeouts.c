/*
 * Hazard:   a timer that runs out early, out of order, twice, or after it was cancelled.
 * Stimulus: timers with seeded delays, a third of them cancelled, on CPU 0 and on a CPU that is
 *           idle and so has no tick.
 * Failure:  any of those, or one that never runs out. Being late is not judged.
 */
#include "kernel/lib/random.h"
#include "tests/sched/counter.h"
#include "tests/sched/crew.h"

enum { TIMERS = 48, CANCEL_EVERY = 3 };

static struct trial {
    uint64_t *random;
    unsigned rung;
    struct bell {
        struct timer timer;
        uint64_t due, rang_at;
        unsigned rings, turn;
    } bells[TIMERS];
} trial;

static void ring(struct timer *timer)
{
    struct bell *bell = container_of(timer, struct bell, timer);

    bell->rang_at = clock_now_ns();
    bell->rings++;
    bell->turn = trial.rung;
    store_release(trial.rung, trial.rung + 1);
}

static void set_bells(void *context)
{
    (void)context;
    for (struct bell *bell = trial.bells; bell < trial.bells + TIMERS; bell++) {
        bell->timer.expired = ring;
        bell->due = time_after(random_below(trial.random, 5 * TICK_NS));
        timer_start(&bell->timer, bell->due);
    }
    for (int i = 0; i < TIMERS; i += CANCEL_EVERY)
        timer_cancel(&trial.bells[i].timer);
}

static void judge_bell(struct test *t, const struct bell *bell)
{
    if (bell->rang_at < bell->due)
        test_fail(t, "a timer ran out %lu ns early", bell->due - bell->rang_at);
    for (const struct bell *other = trial.bells; other < trial.bells + TIMERS; other++)
        if (other->rings && other->due < bell->due && other->turn > bell->turn)
            return test_fail(t, "a timer ran out before one that was due sooner");
}

static void run_on(struct test *t, unsigned cpu)
{
    test_context(t, "CPU %u", cpu);
    trial = (struct trial){.random = &t->random};
    if (!smp_call(cpu, set_bells, NULL))
        return test_error(t, "cannot set the timers");
    thread_sleep(6 * TICK_NS);
    eventually(load_acquire(trial.rung) >= TIMERS - TIMERS / CANCEL_EVERY);
    irq_disable();
    for (int i = 0; i < TIMERS; i++)
        timer_cancel(&trial.bells[i].timer);
    irq_enable();
    for (int i = 0; i < TIMERS && test_ok(t); i++) {
        expect_count(t, "times that a timer ran out", trial.bells[i].rings, i % CANCEL_EVERY != 0);
        if (trial.bells[i].rings)
            judge_bell(t, &trial.bells[i]);
    }
}

static void timeouts(struct test *t)
{
    run_on(t, 0);
    if (far_cpu())
        run_on(t, far_cpu());
    test_pass(t);
}

TEST(timeouts, 311, "sched.timeouts", "timers run out once, in order and never early");
