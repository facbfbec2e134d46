/*
 * Hazard:   a wake-up is lost in a race between the waiter, the waker, a timeout and a migration.
 * Stimulus: rounds in which half of the workers each give one thing to the other half, with seeded
 *           means, delays and timeouts, while the test changes their priorities and CPUs and takes
 *           CPUs offline. Nobody starts a round before all have ended the last, so no later wake-up
 *           can make up for a lost one.
 * Failure:  every worker is blocked, and no timer is left to wake one. That needs no deadline.
 * A seed replays the choices, but not how the CPUs interleave.
 */
#include "kernel/lib/random.h"
#include "kernel/time/watchdog.h"
#include "tests/sched/pool.h"

enum { WORKERS = 8, PAIRS = WORKERS / 2, ROUNDS = 200, CPUS_USED = 8, HOTPLUG_ODDS = 32 };
#define DELAY_MAX (30 * MICROSECOND)
#define TIMEOUT_MAX (200 * MICROSECOND)

enum means { BY_SHARED_QUEUE, BY_EXCLUSIVE_QUEUE, BY_COMPLETION, BY_INTERRUPT, MEANS };

static const char *const means_names[MEANS] = {"a wait queue", "an exclusive wait queue",
                                               "a completion", "a completion, from an interrupt"};

struct worker {
    struct thread *thread;
    unsigned index;
    uint64_t random;
    struct timer timer;
    struct wait_queue inbox;
    unsigned messages;
    const char *waits_for;
    bool finished;
};

static struct shared {
    struct thread_pool pool;
    uint64_t seed;
    struct worker workers[WORKERS];
    struct wait_queue token_queue, barrier;
    unsigned tokens, arrivals;
    struct completion completion;

    /* A step follows whatever may have woken a worker, and comes before `timers` falls. */
    unsigned steps, timers;
    bool abandoned;
} shared;

static void step(void)
{
    __sync_fetch_and_add(&shared.steps, 1);
}

static void delay_at_random(struct worker *self)
{
    uint64_t choice = random_below(&self->random, 4);

    if (choice == 0)
        reschedule_point();
    else if (choice == 1)
        clock_delay(random_below(&self->random, DELAY_MAX));
}

/* The delay widens the gap between looking at a condition and acting on it. */
static bool slowly(struct worker *self, bool condition)
{
    delay_at_random(self);
    return condition || load_acquire(shared.abandoned);
}

static bool take_one(unsigned *count)
{
    for (unsigned seen; (seen = load_acquire(*count));)
        if (compare_and_swap(*count, seen, seen - 1))
            return true;
    return false;
}

static void timer_ended(void)
{
    step();
    __sync_fetch_and_sub(&shared.timers, 1);
}

static void give_from_interrupt(struct timer *timer)
{
    (void)timer;
    complete(&shared.completion);
    timer_ended();
}

static void give(struct worker *self, struct worker *partner, enum means means)
{
    if (means == BY_SHARED_QUEUE) {
        __sync_fetch_and_add(&partner->messages, 1);
        wake_up(&partner->inbox);
    } else if (means == BY_EXCLUSIVE_QUEUE) {
        __sync_fetch_and_add(&shared.tokens, 1);
        wake_up(&shared.token_queue);
    } else if (means == BY_COMPLETION) {
        complete(&shared.completion);
    } else {
        __sync_fetch_and_add(&shared.timers, 1);
        irq_disable();
        timer_start(&self->timer, time_after(random_below(&self->random, TIMEOUT_MAX)));
        irq_enable();
    }
}

static bool take_within(struct worker *self, enum means means, uint64_t timeout_ns)
{
    if (means == BY_SHARED_QUEUE)
        return wait_event_for(&self->inbox, slowly(self, take_one(&self->messages)), timeout_ns);
    if (means == BY_EXCLUSIVE_QUEUE)
        return wait_event_exclusive_for(&shared.token_queue, slowly(self, take_one(&shared.tokens)),
                                        timeout_ns);
    return completion_wait_for(&shared.completion, timeout_ns);
}

static void take(struct worker *self, enum means means)
{
    bool taken = false;

    self->waits_for = means_names[means];
    if (random_below(&self->random, 3) == 0) {
        __sync_fetch_and_add(&shared.timers, 1);
        taken = take_within(self, means, random_below(&self->random, TIMEOUT_MAX));
        timer_ended();
    }
    if (!taken)
        take_within(self, means, FOREVER);
}

static void pass_barrier(struct worker *self, unsigned round)
{
    unsigned all = round * WORKERS;

    self->waits_for = NULL;
    if (__sync_add_and_fetch(&shared.arrivals, 1) == all)
        wake_up_all(&shared.barrier);
    step();
    wait_event(&shared.barrier, slowly(self, load_acquire(shared.arrivals) >= all));
    irq_disable();
    timer_cancel(&self->timer); /* it has run out, but its interrupt may not have ended */
    irq_enable();
}

static void work(void *context)
{
    struct worker *self = context;
    uint64_t common = shared.seed;

    for (unsigned round = 1; round <= ROUNDS && !load_acquire(shared.abandoned); round++) {
        enum means means = random_below(&common, MEANS);
        bool gives = (self->index + random_below(&common, WORKERS)) % WORKERS < PAIRS;

        delay_at_random(self);
        if (gives)
            give(self, &shared.workers[(self->index + PAIRS) % WORKERS], means);
        else
            take(self, means);
        pass_barrier(self, round);
    }
    store_release(self->finished, true);
}

static unsigned count_finished(void)
{
    unsigned count = 0;

    for (const struct worker *worker = shared.workers; worker < shared.workers + WORKERS; worker++)
        count += load_acquire(worker->finished);
    return count;
}

/* The workers are read one by one. A wake-up in between is noticed, since it changes `steps`. */
static bool is_stuck(void)
{
    unsigned steps = load_acquire(shared.steps), blocked = 0;

    for (const struct worker *worker = shared.workers; worker < shared.workers + WORKERS; worker++)
        if (is_blocked(worker->thread))
            blocked++;
        else if (!load_acquire(worker->finished))
            return false;
    return blocked && !load_acquire(shared.timers) && load_acquire(shared.steps) == steps;
}

static void report_loss(struct test *t)
{
    unsigned round = shared.arrivals / WORKERS;

    for (const struct worker *worker = shared.workers; worker < shared.workers + WORKERS; worker++)
        if (worker->waits_for)
            return test_fail(t, "a wake-up was lost in round %u: worker %u sleeps on %s", round + 1,
                             worker->index, worker->waits_for);
    test_fail(t, "a wake-up was lost at the end of round %u, when all should have been woken",
              round);
}

static void perturb(struct test *t)
{
    struct thread *thread = shared.workers[random_below(&t->random, WORKERS)].thread;
    unsigned cpu = random_below(&t->random, MIN(cpu_count(), (unsigned)CPUS_USED));
    struct text error = TEXT(TEST_TEXT_MAX);

    thread_set_priority(thread, BELOW_TEST - random_below(&t->random, 2));
    if (random_below(&t->random, 2))
        thread_pin(thread, cpu);
    else
        thread_set_affinity(thread, NULL);
    if (random_below(&t->random, HOTPLUG_ODDS) == 0 && cpu && cpu_is_online(cpu) &&
        !(cpu_take_offline(cpu, &error) && cpu_bring_online(cpu, &error)))
        test_error(t, "%s", error.data);
}

/* It perturbs the workers only after progress. Otherwise it could hide a lost reschedule IPI. */
static void supervise(struct test *t)
{
    while (test_ok(t) && count_finished() < WORKERS) {
        unsigned steps = load_acquire(shared.steps);

        if (!eventually(load_acquire(shared.steps) != steps || is_stuck() ||
                        count_finished() == WORKERS))
            test_error(t, "workers could run in round %u, but none did",
                       shared.arrivals / WORKERS + 1);
        else if (is_stuck())
            report_loss(t);
        else
            perturb(t);
        watchdog_feed();
    }
}

/* It wakes the thread at each look, since wake-ups may go on being lost. */
static bool has_ended(struct thread *thread)
{
    irq_disable();
    thread_wake(thread);
    irq_enable();
    return load_acquire(thread->ended.done);
}

static void abandon(void)
{
    store_release(shared.abandoned, true);
    complete_all(&shared.completion);
    for (unsigned i = 0; i < shared.pool.size; i++)
        eventually(has_ended(shared.workers[i].thread));
}

static void stress(struct test *t)
{
    shared = (struct shared){.pool.t = t, .seed = random_next(&t->random)};
    for (unsigned i = 0; i < WORKERS && test_ok(t); i++) {
        struct worker *worker = &shared.workers[i];

        worker->index = i;
        worker->random = random_next(&t->random);
        worker->timer.expired = give_from_interrupt;
        worker->thread = pool_add(&shared.pool, "worker", work, worker, ANY_CPU, BELOW_TEST);
    }
    supervise(t);
    if (test_ok(t) && (shared.tokens || shared.completion.done))
        test_fail(t, "%lu things were given, and never taken",
                  shared.tokens + shared.completion.done);
    abandon();
    pool_join(&shared.pool);
    test_pass(t);
}

TEST(stress, 390, "sched.stress", "no wake-up is lost among racing threads, timeouts and hotplug");
