#include "tests/futex/scene.h"

/* A puppet polls for orders, so that no futex under test carries them. */
struct strings {
    enum { PUPPET_IDLE, PUPPET_ORDERED, PUPPET_CALLING } state;
    struct order order;
    long result;
};

bool scene_open(struct scene *scene, struct test *t)
{
    *scene = (struct scene){.t = t, .process = process_create()};
    if (!scene->process) {
        test_error(t, "out of memory for a process");
        return false;
    }
    thread_set_priority(thread_current(), PRIORITY_HIGHEST);
    scene->words = scene_alloc(scene, SCENE_WORDS * sizeof(uint32_t));
    if (!scene->words)
        scene_close(scene);
    return scene->words;
}

static void check_for_crash(struct scene *scene)
{
    struct text crash = TEXT(TEST_TEXT_MAX);

    if (!test_ok(scene->t) || !process_describe_crash(scene->process, &crash))
        return;
    if (scene->process->space.starved)
        test_error(scene->t, "%s", crash.data);
    else
        test_fail(scene->t, "%s", crash.data);
}

void scene_close(struct scene *scene)
{
    check_for_crash(scene);
    process_destroy(scene->process);
    thread_set_priority(thread_current(), PRIORITY_NORMAL);
    test_pass(scene->t);
}

void scene_pause(struct scene *scene, uint64_t until, const char *what)
{
    check_for_crash(scene);
    if (clock_now_ns() > until)
        test_fail(scene->t, "%s: still waiting after %lu s", what, PATIENCE / SECOND);
    thread_sleep(MILLISECOND);
}

void *scene_alloc(struct scene *scene, uint64_t size)
{
    process_enter(scene->process);

    void *memory = process_map_touched(scene->process, size);

    if (!memory)
        test_error(scene->t, "out of memory for %lu bytes in a process", size);
    return memory;
}

struct thread *scene_start(struct scene *scene, void (*function)(void *), void *argument,
                           unsigned priority, unsigned cpu)
{
    struct thread *thread = process_add_thread(scene->process, "ring 3", function, argument);

    if (!thread) {
        test_error(scene->t, "out of memory for a thread");
        return NULL;
    }
    thread_set_priority(thread, priority);
    if (cpu != ANY_CPU)
        thread_pin(thread, cpu);
    thread_start(thread);
    return thread;
}

void spin_and_count(void *counter)
{
    for (uint64_t count = 1;; count++)
        store_release(*(uint64_t *)counter, count);
}

static void obey(void *argument)
{
    struct strings *strings = argument;
    const uint64_t *with = strings->order.arguments;

    for (;;) {
        while (load_acquire(strings->state) != PUPPET_ORDERED)
            sys_sleep(2 * MILLISECOND);
        store_release(strings->state, PUPPET_CALLING);
        strings->result =
            system_call(strings->order.number, with[0], with[1], with[2], with[3], with[4]);
        store_release(strings->state, PUPPET_IDLE);
    }
}

struct puppet puppet_on(struct scene *scene, unsigned priority, unsigned cpu)
{
    struct strings *strings = scene_alloc(scene, sizeof(*strings));

    return (struct puppet){
        .scene = scene,
        .strings = strings,
        .thread = strings ? scene_start(scene, obey, strings, priority, cpu) : NULL,
    };
}

static bool reach(struct puppet puppet)
{
    process_enter(puppet.scene->process);
    return test_ok(puppet.scene->t);
}

void puppet_begin(struct puppet puppet, struct order order)
{
    if (!reach(puppet))
        return;
    puppet.strings->order = order;
    store_release(puppet.strings->state, PUPPET_ORDERED);
}

bool puppet_has_returned(struct puppet puppet)
{
    return reach(puppet) && load_acquire(puppet.strings->state) == PUPPET_IDLE;
}

/* It also blocks between calls, so it must be in the call both before and after the look. */
static bool is_blocked_in_call(struct puppet puppet)
{
    return load_acquire(puppet.strings->state) == PUPPET_CALLING &&
           load_acquire(puppet.thread->place) == THREAD_BLOCKED &&
           load_acquire(puppet.strings->state) == PUPPET_CALLING;
}

bool puppet_settle(struct puppet puppet)
{
    bool blocked = false;

    scene_await(puppet.scene, puppet_has_returned(puppet) || (blocked = is_blocked_in_call(puppet)),
                "a call that must return or block");
    return blocked;
}

static void add_result(struct text *text, long result)
{
    if (call_error_name(result))
        text_add(text, "\"%s\"", call_error_name(result));
    else
        text_add(text, "%ld", result);
}

void expect_blocked(struct puppet puppet, const char *what)
{
    struct text seen = TEXT(32);

    if (puppet_settle(puppet) || !reach(puppet))
        return;
    add_result(&seen, puppet.strings->result);
    test_fail(puppet.scene->t, "%s gave %s, expected it to be blocked", what, seen.data);
}

void expect_returned(struct puppet puppet, long expected, const char *what)
{
    struct text seen = TEXT(32), wanted = TEXT(32);
    bool blocked = puppet_settle(puppet);

    if (!reach(puppet) || (!blocked && puppet.strings->result == expected))
        return;
    add_result(&seen, puppet.strings->result);
    add_result(&wanted, expected);
    test_fail(puppet.scene->t, "%s %s%s, expected %s", what, blocked ? "is blocked" : "gave ",
              blocked ? "" : seen.data, wanted.data);
}

void expect_timed_out(struct puppet puppet, const char *what)
{
    scene_await(puppet.scene, puppet_has_returned(puppet), what);
    expect_returned(puppet, ERROR_TIMEOUT, what);
}

void expect_to_block(struct puppet puppet, struct order order, const char *what)
{
    puppet_begin(puppet, order);
    expect_blocked(puppet, what);
}

void expect_result(struct puppet puppet, struct order order, long expected, const char *what)
{
    puppet_begin(puppet, order);
    expect_returned(puppet, expected, what);
}

void expect_value(struct scene *scene, uint64_t seen, uint64_t expected, const char *what)
{
    if (seen == expected || !test_ok(scene->t))
        return;
    if (MAX(seen, expected) < THREADS_MAX)
        test_fail(scene->t, "%s: %lu, expected %lu", what, seen, expected);
    else
        test_fail(scene->t, "%s: %#lx, expected %#lx", what, seen, expected);
}
