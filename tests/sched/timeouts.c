/*
 * Hazard:   a timer that runs out early, out of order, twice, or after it was cancelled.
 * Stimulus: timers with seeded delays, a third of them cancelled, on CPU 0 and on a CPU that is
 *           idle and so has no tick.
 * Failure:  any of those, or one that never runs out. Being late is not judged.
 */
#include "kernel/lib/random.h"
#include "tests/sched/pool.h"

enum { TIMERS = 48, CANCEL_EVERY = 3 };

static struct run {
    uint64_t *random;
    unsigned expired;
    struct entry {
        struct timer timer;
        uint64_t due, expired_at;
        unsigned expiries, turn;
    } entries[TIMERS];
} run;

static void note_expiry(struct timer *timer)
{
    struct entry *entry = container_of(timer, struct entry, timer);

    entry->expired_at = clock_now_ns();
    entry->expiries++;
    entry->turn = run.expired;
    store_release(run.expired, run.expired + 1);
}

static void start_timers(void *context)
{
    (void)context;
    for (struct entry *entry = run.entries; entry < run.entries + TIMERS; entry++) {
        entry->timer.expired = note_expiry;
        entry->due = time_after(random_below(run.random, 5 * TICK_NS));
        timer_start(&entry->timer, entry->due);
    }
    for (int i = 0; i < TIMERS; i += CANCEL_EVERY)
        timer_cancel(&run.entries[i].timer);
}

static void check_expiry(struct test *t, const struct entry *entry)
{
    if (entry->expired_at < entry->due)
        test_fail(t, "a timer ran out %lu ns early", entry->due - entry->expired_at);
    for (const struct entry *other = run.entries; other < run.entries + TIMERS; other++)
        if (other->expiries && other->due < entry->due && other->turn > entry->turn)
            return test_fail(t, "a timer ran out before one that was due sooner");
}

static void run_on(struct test *t, unsigned cpu)
{
    test_context(t, "CPU %u", cpu);
    run = (struct run){.random = &t->random};
    if (!smp_call(cpu, start_timers, NULL))
        return test_error(t, "cannot set the timers");
    thread_sleep(6 * TICK_NS);
    eventually(load_acquire(run.expired) >= TIMERS - TIMERS / CANCEL_EVERY);
    irq_disable();
    for (int i = 0; i < TIMERS; i++)
        timer_cancel(&run.entries[i].timer);
    irq_enable();
    for (int i = 0; i < TIMERS && test_ok(t); i++) {
        expect_eq(t, run.entries[i].expiries, i % CANCEL_EVERY != 0, "times that a timer ran out");
        if (run.entries[i].expiries)
            check_expiry(t, &run.entries[i]);
    }
}

static void timeouts(struct test *t)
{
    run_on(t, 0);
    if (cpu_last_online())
        run_on(t, cpu_last_online());
    test_pass(t);
}

TEST(timeouts, 311, "sched.timeouts", "timers run out once, in order and never early");
