/*
 * Hazard:   a `wait` count that is off by a pass, or is blamed on the wrong caller.
 * Stimulus: a thread waits in each way that blocks, on the test's CPU and on another. The test
 *           takes each step only once that thread has blocked, so no count depends on timing.
 * Failure:  a wrong count, call site or result, or a timeout that was cut short.
 */
#include "tests/sched/counter.h"
#include "tests/sched/pool.h"

#define BRIEF (2 * MILLISECOND)
#define AMPLE (3600 * SECOND)

enum { STEPS_MAX = 4 };

struct objects {
    struct wait_queue queue;
    struct completion completion;
    bool ready;
};

struct wait_case {
    const char *label;
    bool (*wait)(struct objects *objects, uint64_t timeout_ns);
    uint64_t timeout_ns; /* it runs out if it is BRIEF */
    uint64_t waits;
    void (*before)(struct objects *objects);
    void (*steps[STEPS_MAX])(struct objects *objects);
};

struct sleeper {
    struct objects *objects;
    const struct wait_case *wait_case;
    struct thread *thread;
    struct counter waits;
    uint64_t took_ns;
    bool result, finished;
};

static bool shared(struct objects *objects, uint64_t timeout_ns)
{
    return wait_event_for(&objects->queue, load_acquire(objects->ready), timeout_ns);
}

static bool exclusive(struct objects *objects, uint64_t timeout_ns)
{
    return wait_event_exclusive_for(&objects->queue, load_acquire(objects->ready), timeout_ns);
}

static bool completed(struct objects *objects, uint64_t timeout_ns)
{
    return completion_wait_for(&objects->completion, timeout_ns);
}

static bool slept_on(struct objects *objects, uint64_t timeout_ns)
{
    return sleep_on_for(&objects->queue, timeout_ns);
}

static void wake_in_vain(struct objects *objects)
{
    wake_up(&objects->queue);
}

static void satisfy(struct objects *objects)
{
    store_release(objects->ready, true);
    wake_up_all(&objects->queue);
}

static void finish(struct objects *objects)
{
    complete(&objects->completion);
}

static void finish_for_all(struct objects *objects)
{
    complete_all(&objects->completion);
    completion_wait(&objects->completion); /* which leaves it complete */
}

/* To the waiter, this is a completion that another thread took first. */
static void wake_completion(struct objects *objects)
{
    wake_up(&objects->completion.queue);
}

static void run_sleeper(void *context)
{
    struct sleeper *sleeper = context;
    uint64_t start = clock_now_ns();

    counter_start(&sleeper->waits, "wait", SOFTWARE_PER_THREAD, 1);
    sleeper->result = sleeper->wait_case->wait(sleeper->objects, sleeper->wait_case->timeout_ns);
    counter_stop(&sleeper->waits);
    sleeper->took_ns = clock_now_ns() - start;
    store_release(sleeper->finished, true);
}

static bool start_sleeper(struct thread_pool *pool, struct sleeper *sleeper, unsigned cpu)
{
    sleeper->thread = pool_add(pool, "waiter", run_sleeper, sleeper, cpu, ABOVE_TEST);
    return sleeper->thread;
}

static bool has_blocked(struct test *t, const struct sleeper *sleeper)
{
    if (!eventually(is_blocked(sleeper->thread) || load_acquire(sleeper->finished)))
        test_error(t, "the waiter neither blocked nor returned");
    else if (load_acquire(sleeper->finished))
        test_fail(t, "the waiter returned before it had reason to");
    return is_blocked(sleeper->thread);
}

static void judge(struct test *t, const struct sleeper *sleeper)
{
    const struct wait_case *wait_case = sleeper->wait_case;
    bool times_out = wait_case->timeout_ns == BRIEF;

    if (!eventually(load_acquire(sleeper->finished)))
        return test_fail(t, "the waiter never returned");
    if (!expect_eq(t, sleeper->waits.event.count, wait_case->waits, "waits"))
        return;
    expect_eq(t, sleeper->waits.waits_timed, wait_case->waits, "waits that were timed");
    if (wait_case->waits && !counter_sampled_in(&sleeper->waits, (uintptr_t)wait_case->wait))
        test_fail(t, "the call site %#lx is not in the function that waited",
                  sleeper->waits.last.site);
    if (sleeper->result == times_out)
        test_fail(t, "the wait %s a timeout", times_out ? "did not report" : "reported");
    if (times_out)
        expect_range(t, sleeper->took_ns, BRIEF, UINT64_MAX, "ns until the timeout");
    expect_range(t, sleeper->waits.waited_ns, 0, sleeper->took_ns, "ns spent waiting");
}

static void release_sleepers(struct thread_pool *pool, struct objects *objects)
{
    satisfy(objects);
    complete_all(&objects->completion);
    pool_join(pool);
}

static void run_case(struct test *t, const struct wait_case *wait_case, unsigned cpu)
{
    struct thread_pool pool = {.t = t};
    struct objects objects = {0};
    struct sleeper sleeper = {.objects = &objects, .wait_case = wait_case};

    test_context(t, "%s, on CPU %u", wait_case->label, cpu);
    if (wait_case->before)
        wait_case->before(&objects);
    if (!start_sleeper(&pool, &sleeper, cpu))
        return;
    for (int i = 0; i < STEPS_MAX && wait_case->steps[i] && has_blocked(t, &sleeper); i++)
        wait_case->steps[i](&objects);
    judge(t, &sleeper);
    release_sleepers(&pool, &objects);
}

static void run_cases(struct test *t, const struct wait_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        run_case(t, &cases[i], 0);
        if (cpu_last_online())
            run_case(t, &cases[i], cpu_last_online());
    }
    test_pass(t);
}

static void run_queue_cases(struct test *t, bool (*wait)(struct objects *, uint64_t))
{
    const struct wait_case cases[] = {
        {"true on entry", wait, FOREVER, .waits = 0, .before = satisfy},
        {"one sleep and wake", wait, FOREVER, .waits = 2, .steps = {satisfy}},
        {"three wakes in vain", wait, FOREVER, .waits = 5,
         .steps = {wake_in_vain, wake_in_vain, wake_in_vain, satisfy}},
        {"woken in time", wait, AMPLE, .waits = 2, .steps = {satisfy}},
        {"timed out", wait, BRIEF, .waits = 2},
    };

    run_cases(t, cases, ARRAY_SIZE(cases));
}

static void wait_queue(struct test *t)
{
    run_queue_cases(t, shared);
}

static void wait_exclusive(struct test *t)
{
    run_queue_cases(t, exclusive);
}

static void wait_completion(struct test *t)
{
    static const struct wait_case cases[] = {
        {"already complete", completed, FOREVER, .waits = 0, .before = finish},
        {"complete for all", completed, FOREVER, .waits = 0, .before = finish_for_all},
        {"one sleep and wake", completed, FOREVER, .waits = 1, .steps = {finish}},
        {"two wakes in vain", completed, FOREVER, .waits = 3,
         .steps = {wake_completion, wake_completion, finish}},
        {"completed in time", completed, AMPLE, .waits = 1, .steps = {finish}},
        {"timed out", completed, BRIEF, .waits = 1},
    };

    run_cases(t, cases, ARRAY_SIZE(cases));
}

static void wait_sleep_on(struct test *t)
{
    static const struct wait_case cases[] = {
        {"woken", slept_on, FOREVER, .waits = 1, .steps = {wake_in_vain}},
        {"woken in time", slept_on, AMPLE, .waits = 1, .steps = {wake_in_vain}},
        {"timed out, after an earlier wake", slept_on, BRIEF, .waits = 1, .before = wake_in_vain},
    };

    run_cases(t, cases, ARRAY_SIZE(cases));
}

/* A wake_up() in vain, and then one for all. Each waiter that the first reached counts one more. */
static void wake_one(struct test *t)
{
    static const struct wait_case queue[] = {
        {"the first exclusive waiter", exclusive, FOREVER, .waits = 3},
        {"the first shared waiter", shared, FOREVER, .waits = 3},
        {"the second exclusive waiter", exclusive, FOREVER, .waits = 2},
        {"the second shared waiter", shared, FOREVER, .waits = 3},
        {"the third exclusive waiter", exclusive, FOREVER, .waits = 2},
    };
    struct sleeper sleepers[ARRAY_SIZE(queue)];
    struct thread_pool pool = {.t = t};
    struct objects objects = {0};
    size_t count = 0;

    for (; count < ARRAY_SIZE(queue) && test_ok(t); count++) {
        sleepers[count] = (struct sleeper){.objects = &objects, .wait_case = &queue[count]};
        if (start_sleeper(&pool, &sleepers[count], ANY_CPU))
            has_blocked(t, &sleepers[count]);
    }
    wake_in_vain(&objects);
    for (size_t i = 0; i < count && test_ok(t); i++)
        has_blocked(t, &sleepers[i]);
    satisfy(&objects);
    for (size_t i = 0; i < count && test_ok(t); i++) {
        test_context(t, "%s", queue[i].label);
        judge(t, &sleepers[i]);
    }
    release_sleepers(&pool, &objects);
    test_pass(t);
}

TEST(wait_queue, 330, "sched.wait-queue", "a wait queue counts one wait for each pass of its loop");
TEST(wait_exclusive, 330, "sched.wait-exclusive", "so does an exclusive waiter");
TEST(wait_completion, 330, "sched.wait-completion",
     "a completion counts one wait for each sleep, and none if it is complete");
TEST(wait_sleep_on, 330, "sched.wait-sleep-on", "a sleep-on call counts one wait, however it ends");
TEST(wake_one, 332, "sched.wake-one",
     "a wake-up reaches every shared waiter, and only the first exclusive one");
