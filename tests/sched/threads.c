/*
 * Hazard:   a thread runs out of turn, never gets its turn, or runs on the wrong CPU.
 * Stimulus: threads that note their order, or spin and show where, with the time counted in ticks.
 * Failure:  one of the rules in docs/suites/sched.md did not hold.
 */
#include "tests/sched/counter.h"
#include "tests/sched/pool.h"

enum { RUNNERS = 8, SLICES = 3, SLICES_MAX = 50, HOGS = 4 };

struct race {
    unsigned arrivals, priorities[RUNNERS];
};

struct runner {
    struct race *race;
    unsigned priority;
};

static void arrive(void *context)
{
    struct runner *runner = context;

    runner->race->priorities[__sync_fetch_and_add(&runner->race->arrivals, 1)] = runner->priority;
}

/* They start with the lowest, so that their order of arrival cannot be that of the queue. */
static void check_order(struct test *t)
{
    struct thread_pool pool = {.t = t};
    struct race race = {0};
    struct runner runners[RUNNERS];

    preempt_disable();
    for (unsigned i = 0; i < RUNNERS; i++) {
        runners[i] = (struct runner){&race, ABOVE_TEST + 2 * i};
        pool_add(&pool, "runner", arrive, &runners[i], 0, runners[i].priority);
    }
    preempt_enable();
    if (test_ok(t) && load_acquire(race.arrivals) != RUNNERS)
        test_fail(t, "a thread ran on while %u of higher priority waited", RUNNERS - race.arrivals);
    pool_join(&pool);
    for (unsigned i = 1; i < RUNNERS && test_ok(t); i++)
        if (race.priorities[i] > race.priorities[i - 1])
            test_fail(t, "priority %u ran before %u", race.priorities[i - 1], race.priorities[i]);
}

static void priority(struct test *t)
{
    struct thread_pool pool = {.t = t};
    struct spinner lower;

    check_order(t);
    if (pool_add_spinner(&pool, &lower, 0, BELOW_TEST)) {
        spin_for_ticks(SLICES);
        if (load_acquire(lower.spins))
            test_fail(t, "a thread ran while one of higher priority wanted its CPU");
    }
    pool_join(&pool);
    test_pass(t);
}

static void preemption(struct test *t)
{
    struct thread_pool pool = {.t = t};
    struct spinner equal;

    preempt_disable();
    if (pool_add_spinner(&pool, &equal, 0, PRIORITY_NORMAL))
        spin_for_ticks(SLICES);
    if (load_acquire(equal.spins))
        test_fail(t, "a thread was preempted with preemption off");
    preempt_enable();

    uint64_t before = load_acquire(equal.spins);

    for (int slice = 0; slice < SLICES_MAX && load_acquire(equal.spins) == before; slice++)
        spin_for_ticks(1);
    if (test_ok(t) && load_acquire(equal.spins) == before)
        test_fail(t, "a thread kept its CPU from an equal for %d ticks", SLICES_MAX);
    pool_join(&pool);
    test_pass(t);
}

static void move_self(struct test *t)
{
    struct thread *self = thread_current();
    struct counter migrations;
    uint64_t moves = 0;

    counter_start(&migrations, "cpu-migrations", SOFTWARE_PER_THREAD, 0);
    for_each_online_cpu (index) {
        thread_pin(self, index);
        thread_sleep(MICROSECOND); /* a switch that is no migration */
        moves += index != 0;
        expect_eq(t, this_cpu()->index, index, "the CPU of a pinned thread");
    }
    thread_pin(self, 0);
    expect_eq(t, counter_stop(&migrations), moves + 1, "migrations");
}

static void move_other(struct test *t)
{
    struct thread_pool pool = {.t = t};
    struct spinner spinner;
    const unsigned route[] = {cpu_last_online(), 0, cpu_next_online(1)};

    pool_add_spinner(&pool, &spinner, 0, BELOW_TEST);
    for (size_t i = 0; i < ARRAY_SIZE(route) && test_ok(t); i++) {
        thread_pin(spinner.thread, route[i]);
        if (!eventually(load_acquire(spinner.cpu) == route[i]))
            test_fail(t, "a busy thread pinned to CPU %u stays on CPU %u", route[i], spinner.cpu);
    }
    pool_join(&pool);
}

static void affinity(struct test *t)
{
    if (!have_second_cpu(t))
        return;
    move_self(t);
    move_other(t);
    test_pass(t);
}

/* Two threads share CPU 0 because the other that they may use is busier, and then it is not. */
static void balance(struct test *t)
{
    struct thread_pool pool = {.t = t}, hogs = {.t = t};
    struct spinner hog[HOGS], pair[2];
    struct cpu_set both = {0};
    unsigned far = cpu_last_online();

    if (!have_second_cpu(t))
        return;
    cpu_set_add(&both, 0);
    cpu_set_add(&both, far);
    for (int i = 0; i < HOGS; i++)
        pool_add_spinner(&hogs, &hog[i], far, BELOW_TEST);
    for (int i = 0; i < 2 && test_ok(t); i++)
        if (pool_add_spinner(&pool, &pair[i], 0, BELOW_TEST))
            thread_set_affinity(pair[i].thread, &both);
    pool_join(&hogs);
    if (test_ok(t) && !eventually(load_acquire(pair[0].cpu) + load_acquire(pair[1].cpu) == far))
        test_fail(t, "two busy threads share CPU %u while their other CPU is idle", pair[0].cpu);
    pool_join(&pool);
    test_pass(t);
}

TEST(priority, 310, "sched.priority", "a thread of higher priority runs first, and at once");
TEST(preemption, 310, "sched.preemption", "equals take turns, unless preemption is off");
TEST(affinity, 310, "sched.affinity", "a thread moves to its CPU, and each move is one migration");
TEST(balance, 310, "sched.balance", "a CPU that falls idle takes work from a busy one");
