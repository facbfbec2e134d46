/*
 * Hazard:   a thread that runs in mid-suspend, or a timer or wait count that the sleep loses.
 * Stimulus: on each CPU, a thread that never blocks and one that waits on a queue, with a timeout
 *           that is still pending at the sleep.
 * Failure:  the first ran while frozen or never again; or the second was not woken by its timer,
 *           was woken early, or does not count exactly its two waits.
 */
#include "kernel/cpu/smp.h"
#include "kernel/options/options.h"
#include "kernel/power/phase.h"
#include "kernel/sched/thread.h"
#include "tests/suspend/judge.h"
#include "tests/suspend/quiet.h"
#include "tests/suspend/timing.h"
#include "tests/suspend/trial.h"

/* Time asleep does not count. Where the way down outlasts a timeout, the next sleep has a longer.
 */
#define FIRST_TIMEOUT (200 * MILLISECOND)
#define LAST_TIMEOUT (64 * FIRST_TIMEOUT)
enum { TIMEOUT_GROWTH = 8 };

/* One pass of the wait loop blocks, and the next one finds the timeout. */
enum { WAITS_EXPECTED = 2, PAIRS_MAX = 64 };

static struct pair {
    struct thread *spinner, *waiter;
    uint64_t spins, spins_when_frozen;
    bool ran_frozen, waiting;
    uint64_t waited_ns, waits;
} pairs[PAIRS_MAX];

static unsigned pair_count;
static uint64_t timeout_ns, started_ns;
static bool released, finished, pending_at_sleep;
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

static void watch_frozen_threads(enum phase phase)
{
    if (phase == PHASE_FIRMWARE_FINISH && pair_count && injected(INJECT_NO_FREEZE)) {
        threads_thaw();
        thread_sleep(2 * TICK_NS);
    }
    if (phase == PHASE_SYSCORE_SUSPEND)
        pending_at_sleep = clock_now_ns() - started_ns < timeout_ns / 2;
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

static bool start_pair(unsigned cpu)
{
    struct pair *pair = &pairs[cpu];

    *pair = (struct pair){0};
    pair->spinner = start_on(cpu, spin, PRIORITY_LOWEST);
    pair->waiter = start_on(cpu, wait_for_timeout, PRIORITY_HIGHEST);
    return pair->spinner && pair->waiter && poll_until(load_acquire(pair->waiting), CPU_ANSWER_NS);
}

static void judge_pair(struct test *t, unsigned cpu)
{
    struct pair *pair = &pairs[cpu];

    if (pair->ran_frozen)
        test_fail(t, "a thread of cpu %u ran while frozen", cpu);
    if (!poll_until(
            (thread_sleep(MILLISECOND), load_acquire(pair->spins) != pair->spins_when_frozen),
            CPU_ANSWER_NS))
        test_fail(t, "a thread of cpu %u did not run again after the thaw", cpu);
    if (!thread_join_for(pair->waiter, timeout_ns + CPU_ANSWER_NS))
        return test_fail(t, "a timer of cpu %u was lost in the sleep", cpu);
    pair->waiter = NULL;
    if (pair->waited_ns < timeout_ns)
        test_fail(t, "a timer of cpu %u ran out after %lu ns, expected %lu", cpu, pair->waited_ns,
                  timeout_ns);
    if (pair->waits != WAITS_EXPECTED)
        test_fail(t, "a thread of cpu %u counts %lu waits, expected %d", cpu, pair->waits,
                  WAITS_EXPECTED);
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

static void sleep_with_threads(struct test *t, struct rig *rig, uint64_t number)
{
    struct window window;

    sleep_stay_awake();
    released = finished = false;
    started_ns = clock_now_ns();
    while (pair_count < MIN(cpu_count(), (unsigned)PAIRS_MAX) && test_ok(t))
        if (!start_pair(pair_count++))
            test_error(t, "cannot start threads on cpu %u", pair_count - 1);
    if (test_ok(t)) {
        quiet_cycle(t, rig, &window);
        judge_unexplained(t, &window);
        for (unsigned cpu = 0; cpu < pair_count && test_ok(t); cpu++)
            judge_pair(t, cpu);
        timing_log(t, number, pt_off_shape.name, 0, &window);
    }
    end_threads();
}

static void threads(struct test *t)
{
    static struct phase_observer observer = {.entered = watch_frozen_threads};
    struct rig *rig = rig_create(t, 1);

    if (!rig)
        return;
    phase_observe(&observer); /* for good: with no pairs it does nothing */
    timeout_ns = FIRST_TIMEOUT;
    for (uint64_t number = 1, good = 0; good < options.cycles && test_ok(t); number++) {
        trial_announce(t, number);
        sleep_with_threads(t, rig, number);
        if (pending_at_sleep)
            good++;
        else if (timeout_ns < LAST_TIMEOUT)
            timeout_ns *= TIMEOUT_GROWTH;
        else
            test_error(t, "the way into the sleep took too long for a timer of %lu ns", timeout_ns);
    }
    test_pass(t);
    rig_destroy(rig);
}

TEST(threads, 131, "suspend.threads",
     "threads are frozen and thawed round S3, and their timers and wait counts survive",
     .needs = NEED_S3, .sleeps = SLEEPS_EACH_CYCLE);
