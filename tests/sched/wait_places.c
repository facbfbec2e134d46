/*
 * Hazard:   a `wait` count that is off by a pass, or is blamed on the wrong caller.
 * Stimulus: a thread waits in each way that blocks, on the test's CPU and on another. The test
 *           takes each step only once that thread has blocked, so no count depends on timing.
 * Failure:  a wrong count, call site or result, or a timeout that was cut short.
 */
#include "tests/sched/counter.h"
#include "tests/sched/crew.h"

#define BRIEF (2 * MILLISECOND)
#define AMPLE (3600 * SECOND)

enum { STEPS_MAX = 4 };

struct stage {
    struct wait_queue queue;
    struct completion completion;
    bool ready;
};

struct scene {
    const char *label;
    bool (*wait)(struct stage *stage, uint64_t timeout_ns);
    uint64_t timeout_ns; /* it runs out if it is BRIEF */
    uint64_t waits;
    void (*before)(struct stage *stage);
    void (*steps[STEPS_MAX])(struct stage *stage);
};

struct actor {
    struct stage *stage;
    const struct scene *scene;
    struct thread *thread;
    struct counter waits;
    uint64_t took_ns;
    bool result, finished;
};

static bool shared(struct stage *stage, uint64_t timeout_ns)
{
    return wait_event_for(&stage->queue, load_acquire(stage->ready), timeout_ns);
}

static bool exclusive(struct stage *stage, uint64_t timeout_ns)
{
    return wait_event_exclusive_for(&stage->queue, load_acquire(stage->ready), timeout_ns);
}

static bool completed(struct stage *stage, uint64_t timeout_ns)
{
    return completion_wait_for(&stage->completion, timeout_ns);
}

static bool slept_on(struct stage *stage, uint64_t timeout_ns)
{
    return sleep_on_for(&stage->queue, timeout_ns);
}

static void nudge(struct stage *stage)
{
    wake_up(&stage->queue);
}

static void satisfy(struct stage *stage)
{
    store_release(stage->ready, true);
    wake_up_all(&stage->queue);
}

static void finish(struct stage *stage)
{
    complete(&stage->completion);
}

static void finish_for_all(struct stage *stage)
{
    complete_all(&stage->completion);
    completion_wait(&stage->completion); /* which leaves it complete */
}

/* To the waiter, this is a completion that another thread took first. */
static void rouse(struct stage *stage)
{
    wake_up(&stage->completion.queue);
}

static void act(void *context)
{
    struct actor *actor = context;
    uint64_t start = clock_now_ns();

    counter_start(&actor->waits, "wait", SOFTWARE_PER_THREAD, 1);
    actor->result = actor->scene->wait(actor->stage, actor->scene->timeout_ns);
    counter_stop(&actor->waits);
    actor->took_ns = clock_now_ns() - start;
    store_release(actor->finished, true);
}

static bool enter(struct crew *crew, struct actor *actor, unsigned cpu)
{
    actor->thread = crew_add(crew, "waiter", act, actor, cpu, ABOVE_TEST);
    return actor->thread;
}

static bool has_blocked(struct test *t, const struct actor *actor)
{
    if (!eventually(is_blocked(actor->thread) || load_acquire(actor->finished)))
        test_error(t, "the waiter neither blocked nor returned");
    else if (load_acquire(actor->finished))
        test_fail(t, "the waiter returned before it had reason to");
    return is_blocked(actor->thread);
}

static void judge(struct test *t, const struct actor *actor)
{
    const struct scene *scene = actor->scene;
    bool times_out = scene->timeout_ns == BRIEF;

    if (!eventually(load_acquire(actor->finished)))
        return test_fail(t, "the waiter never returned");
    expect_count(t, "waits", actor->waits.event.count, scene->waits);
    if (actor->waits.event.count != scene->waits)
        return;
    expect_count(t, "waits that were timed", actor->waits.waits_timed, scene->waits);
    if (scene->waits && !counter_sampled_in(&actor->waits, (uintptr_t)scene->wait))
        test_fail(t, "the call site %#lx is not in the function that waited",
                  actor->waits.last.site);
    if (actor->result == times_out)
        test_fail(t, "the wait %s a timeout", times_out ? "did not report" : "reported");
    if (times_out && actor->took_ns < BRIEF)
        test_fail(t, "a timeout of %lu ns ran out after %lu", BRIEF, actor->took_ns);
    if (actor->waits.waited_ns > actor->took_ns)
        test_fail(t, "the waits took %lu ns of %lu", actor->waits.waited_ns, actor->took_ns);
}

static void clear_stage(struct crew *crew, struct stage *stage)
{
    satisfy(stage);
    complete_all(&stage->completion);
    crew_dismiss(crew);
}

static void play(struct test *t, const struct scene *scene, unsigned cpu)
{
    struct crew crew = {.t = t};
    struct stage stage = {0};
    struct actor actor = {.stage = &stage, .scene = scene};

    test_context(t, "%s, on CPU %u", scene->label, cpu);
    if (scene->before)
        scene->before(&stage);
    if (!enter(&crew, &actor, cpu))
        return;
    for (int i = 0; i < STEPS_MAX && scene->steps[i] && has_blocked(t, &actor); i++)
        scene->steps[i](&stage);
    judge(t, &actor);
    clear_stage(&crew, &stage);
}

static void play_all(struct test *t, const struct scene *scenes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        play(t, &scenes[i], 0);
        if (far_cpu())
            play(t, &scenes[i], far_cpu());
    }
    test_pass(t);
}

static void play_queue(struct test *t, bool (*wait)(struct stage *, uint64_t))
{
    const struct scene scenes[] = {
        {"true on entry", wait, FOREVER, .waits = 0, .before = satisfy},
        {"one sleep and wake", wait, FOREVER, .waits = 2, .steps = {satisfy}},
        {"three wakes in vain", wait, FOREVER, .waits = 5, .steps = {nudge, nudge, nudge, satisfy}},
        {"woken in time", wait, AMPLE, .waits = 2, .steps = {satisfy}},
        {"timed out", wait, BRIEF, .waits = 2},
    };

    play_all(t, scenes, ARRAY_SIZE(scenes));
}

static void wait_queue(struct test *t)
{
    play_queue(t, shared);
}

static void wait_exclusive(struct test *t)
{
    play_queue(t, exclusive);
}

static void wait_completion(struct test *t)
{
    static const struct scene scenes[] = {
        {"already complete", completed, FOREVER, .waits = 0, .before = finish},
        {"complete for all", completed, FOREVER, .waits = 0, .before = finish_for_all},
        {"one sleep and wake", completed, FOREVER, .waits = 1, .steps = {finish}},
        {"two wakes in vain", completed, FOREVER, .waits = 3, .steps = {rouse, rouse, finish}},
        {"completed in time", completed, AMPLE, .waits = 1, .steps = {finish}},
        {"timed out", completed, BRIEF, .waits = 1},
    };

    play_all(t, scenes, ARRAY_SIZE(scenes));
}

static void wait_sleep_on(struct test *t)
{
    static const struct scene scenes[] = {
        {"woken", slept_on, FOREVER, .waits = 1, .steps = {nudge}},
        {"woken in time", slept_on, AMPLE, .waits = 1, .steps = {nudge}},
        {"timed out, after an earlier wake", slept_on, BRIEF, .waits = 1, .before = nudge},
    };

    play_all(t, scenes, ARRAY_SIZE(scenes));
}

/* One wake in vain, and one for all: whom the first reached has a pass more. */
static void wake_one(struct test *t)
{
    static const struct scene queue[] = {
        {"the first exclusive waiter", exclusive, FOREVER, .waits = 3},
        {"the first shared waiter", shared, FOREVER, .waits = 3},
        {"the second exclusive waiter", exclusive, FOREVER, .waits = 2},
        {"the second shared waiter", shared, FOREVER, .waits = 3},
        {"the third exclusive waiter", exclusive, FOREVER, .waits = 2},
    };
    struct actor actors[ARRAY_SIZE(queue)];
    struct crew crew = {.t = t};
    struct stage stage = {0};
    size_t count = 0;

    for (; count < ARRAY_SIZE(queue) && test_ok(t); count++) {
        actors[count] = (struct actor){.stage = &stage, .scene = &queue[count]};
        if (enter(&crew, &actors[count], ANY_CPU))
            has_blocked(t, &actors[count]);
    }
    nudge(&stage);
    for (size_t i = 0; i < count && test_ok(t); i++)
        has_blocked(t, &actors[i]);
    satisfy(&stage);
    for (size_t i = 0; i < count && test_ok(t); i++) {
        test_context(t, "%s", queue[i].label);
        judge(t, &actors[i]);
    }
    clear_stage(&crew, &stage);
    test_pass(t);
}

TEST(wait_queue, 330, "sched.wait-queue", "a wait queue counts one wait for each pass of its loop");
TEST(wait_exclusive, 330, "sched.wait-exclusive", "so does an exclusive waiter");
TEST(wait_completion, 330, "sched.wait-completion",
     "a completion counts one wait for each sleep, and none if it is complete");
TEST(wait_sleep_on, 330, "sched.wait-sleep-on", "a sleep-on call counts one wait, however it ends");
TEST(wake_one, 332, "sched.wake-one",
     "a wake-up reaches every shared waiter, and only the first exclusive one");
