/*
 * Hazard:   a thread that runs in mid-suspend, or a timer or wait count that the sleep loses.
 * Stimulus: on up to 64 CPUs, a thread that never blocks and one that waits on a queue, with a
 * timeout that is still pending at the sleep. Failure:  the first ran while frozen or never again;
 * or the second was not woken by its timer, was woken early, or does not count exactly its two
 * waits.
 */
#include "kernel/cpu/smp.h"
#include "kernel/options/options.h"
#include "kernel/power/phase.h"
#include "kernel/sched/thread.h"
#include "kernel/time/watchdog.h"
#include "tests/harness/expect.h"
#include "tests/harness/sleep/engine.h"

/*
 * Time asleep does not count. The way down takes longer the more CPUs there are, so if it outlasts
 * half the timeout, the cycle is run again with one that fits what it took.
 */
#define FIRST_TIMEOUT (200 * MILLISECOND)
enum { TIMEOUT_PER_DESCENT = 4, MOST_TRIES = 5 };

/* One pass of the wait loop blocks, and the next one finds the timeout. */
enum { WAITS_EXPECTED = 2, PAIRS_MAX = 64 };

static struct pair {
    struct thread *spinner, *waiter;
    uint64_t spins, spins_when_frozen;
    bool ran_frozen, waiting;
    uint64_t waited_ns, waits;
} pairs[PAIRS_MAX];

static unsigned pair_count;
static uint64_t timeout_ns, started_ns, descent_ns;
static bool released, finished;
static struct wait_queue never_woken;

static void spin(void *context)
{
    struct pair *pair = context;

    while (!load_acquire(finished)) {
        store_release(pair->spins, pair->spins + 1);
        cpu_relax();
    }
}

static void wait_for_timeout(void *context)
{
    struct pair *pair = context;
    uint64_t start = clock_now_ns(), waits = thread_wait_count();

    store_release(pair->waiting, true);
    (void)wait_event_for(&never_woken, load_acquire(released), timeout_ns);
    pair->waits = thread_wait_count() - waits;
    pair->waited_ns = clock_now_ns() - start;
}

static void thaw_too_early(void)
{
    threads_thaw();
    thread_sleep(2 * TICK_NS);
}

static void watch_frozen_threads(enum phase phase)
{
    if (phase == PHASE_FIRMWARE_FINISH && pair_count)
        INJECT(INJECT_NO_FREEZE, thaw_too_early());
    if (phase == PHASE_FIRMWARE_PREPARE && pair_count)
        INJECT(INJECT_SLOW_DESCENT, clock_delay(FIRST_TIMEOUT));
    if (phase == PHASE_SYSCORE_SUSPEND)
        descent_ns = clock_now_ns() - started_ns;
    for (struct pair *pair = pairs; pair < pairs + pair_count; pair++)
        if (phase == PHASE_DEVICES_SUSPEND)
            pair->spins_when_frozen = load_acquire(pair->spins);
        else if (phase == PHASE_THAW)
            pair->ran_frozen = load_acquire(pair->spins) != pair->spins_when_frozen;
}

static struct thread *start_on(unsigned cpu, void (*function)(void *), unsigned priority)
{
    struct thread *thread = thread_create("sleeper", function, &pairs[cpu]);

    if (thread) {
        thread_pin(thread, cpu);
        thread_set_priority(thread, priority);
        thread_start(thread);
    }
    return thread;
}

/* The timeout can be longer than the watchdog's patience. */
static bool joins_in_time(struct thread *waiter)
{
    for (struct deadline end = deadline_in(timeout_ns + CPU_ANSWER_NS); !deadline_passed(end);) {
        if (thread_join_for(waiter, SECOND))
            return true;
        watchdog_feed();
    }
    return false;
}

static void judge_spinner(struct test *t, unsigned cpu)
{
    struct pair *pair = &pairs[cpu];

    if (pair->ran_frozen)
        test_fail(t, "a thread of cpu %u ran while frozen", cpu);
    if (!poll_until(
            (thread_sleep(MILLISECOND), load_acquire(pair->spins) != pair->spins_when_frozen),
            CPU_ANSWER_NS))
        test_fail(t, "a thread of cpu %u did not run again after the thaw", cpu);
}

static void judge_waiter(struct test *t, unsigned cpu)
{
    struct pair *pair = &pairs[cpu];

    if (!joins_in_time(pair->waiter))
        return test_fail(t, "a timer of cpu %u was lost in the sleep", cpu);
    pair->waiter = NULL;
    expect_range(t, pair->waited_ns, timeout_ns, UINT64_MAX, "a timer of cpu %u, in ns", cpu);
    expect_eq(t, pair->waits, WAITS_EXPECTED, "the waits of a thread of cpu %u", cpu);
}

static void end_threads(void)
{
    store_release(finished, true);
    store_release(released, true);
    wake_up_all(&never_woken);
    for (struct pair *pair = pairs; pair < pairs + pair_count; pair++) {
        if (pair->spinner)
            thread_join(pair->spinner);
        if (pair->waiter)
            thread_join(pair->waiter);
    }
    pair_count = 0;
}

/* The spinners come last, and end first, since on a shared host they slow every other CPU. */
static void start_threads(struct cycle *cycle)
{
    sleep_stay_awake();
    released = finished = false;
    started_ns = clock_now_ns();
    pair_count = MIN(cpu_count(), (unsigned)PAIRS_MAX);
    for (unsigned cpu = 0; cpu < pair_count; cpu++) {
        pairs[cpu] = (struct pair){0};
        pairs[cpu].waiter = start_on(cpu, wait_for_timeout, PRIORITY_HIGHEST);
    }
    for (unsigned cpu = 0; cpu < pair_count && test_ok(cycle->t); cpu++)
        if (!pairs[cpu].waiter || !poll_until(load_acquire(pairs[cpu].waiting), CPU_ANSWER_NS))
            test_error(cycle->t, "cannot start a waiting thread on cpu %u", cpu);
    for (unsigned cpu = 0; cpu < pair_count && test_ok(cycle->t); cpu++) {
        pairs[cpu].spinner = start_on(cpu, spin, PRIORITY_LOWEST);
        if (!pairs[cpu].spinner)
            test_error(cycle->t, "cannot start a spinning thread on cpu %u", cpu);
    }
}

static void judge_threads(struct cycle *cycle)
{
    for (unsigned cpu = 0; cpu < pair_count && test_ok(cycle->t); cpu++)
        judge_spinner(cycle->t, cpu);
    store_release(finished, true);
    for (unsigned cpu = 0; cpu < pair_count && test_ok(cycle->t); cpu++)
        judge_waiter(cycle->t, cpu);
}

/* A cycle counts only if the timers were still pending at the sleep. */
static void end_cycle(struct cycle *cycle)
{
    unsigned *tries = cycle->context;

    end_threads();
    cycle->repeat = descent_ns >= timeout_ns / 2;
    *tries = cycle->repeat ? *tries + 1 : 0;
    if (*tries == MOST_TRIES)
        test_error(cycle->t, "the way into the sleep grew longer %d times in a row, to %lu ms",
                   MOST_TRIES, descent_ns / MILLISECOND);
    if (cycle->repeat)
        timeout_ns = TIMEOUT_PER_DESCENT * descent_ns;
}

static void threads(struct test *t)
{
    static struct phase_observer observer = {.entered = watch_frozen_threads};
    struct scenario scenario = {
        .context = &(unsigned){0},
        .spare_bytes = MIB + 2 * THREAD_STACK_SIZE * MIN(cpu_count(), (unsigned)PAIRS_MAX),
        .before_cycle = start_threads,
        .judge = judge_threads,
        .after_cycle = end_cycle,
    };

    if (!timeout_ns)
        phase_observe(&observer); /* it stays, and does nothing while there are no pairs */
    timeout_ns = FIRST_TIMEOUT;
    sleep_test(t, chosen_state(), NULL, &scenario);
    test_summary(t, "Threads were frozen and thawed, and kept their timers, on %u of %u CPUs.",
                 MIN(cpu_count(), (unsigned)PAIRS_MAX), cpu_count());
}

TEST(threads, 131, "suspend.threads",
     "threads are frozen and thawed round S3, and their timers and wait counts survive",
     .needs = NEED_SLEEP, .sleeps = SLEEPS_EACH_CYCLE);
