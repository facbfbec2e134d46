#include "tests/futex/fixture.h"

/* A caller polls for requests, so that no futex under test carries them. */
struct mailbox {
    enum { CALLER_IDLE, CALLER_REQUESTED, CALLER_CALLING } state;
    struct request request;
    long result;
};

bool fixture_open(struct fixture *fixture, struct test *t)
{
    *fixture = (struct fixture){.t = t, .process = process_create()};
    if (!fixture->process) {
        test_error(t, "out of memory for a process");
        return false;
    }
    thread_set_priority(thread_current(), PRIORITY_HIGHEST);
    fixture->words = fixture_alloc(fixture, FIXTURE_WORDS * sizeof(uint32_t));
    if (!fixture->words)
        fixture_close(fixture);
    return fixture->words;
}

static void check_for_crash(struct fixture *fixture)
{
    struct text crash = TEXT(TEST_TEXT_MAX);

    if (!test_ok(fixture->t) || !process_describe_crash(fixture->process, &crash))
        return;
    if (fixture->process->space.starved)
        test_error(fixture->t, "%s", crash.data);
    else
        test_fail(fixture->t, "%s", crash.data);
}

void fixture_close(struct fixture *fixture)
{
    check_for_crash(fixture);
    process_destroy(fixture->process);
    thread_set_priority(thread_current(), PRIORITY_NORMAL);
    test_pass(fixture->t);
}

void fixture_pause(struct fixture *fixture, uint64_t until, const char *what)
{
    check_for_crash(fixture);
    if (clock_now_ns() > until)
        test_fail(fixture->t, "%s: still waiting after %lu s", what, PATIENCE / SECOND);
    thread_sleep(MILLISECOND);
}

void *fixture_alloc(struct fixture *fixture, uint64_t size)
{
    process_enter(fixture->process);

    void *memory = process_map_touched(fixture->process, size);

    if (!memory)
        test_error(fixture->t, "out of memory for %lu bytes in a process", size);
    return memory;
}

struct thread *fixture_start(struct fixture *fixture, void (*function)(void *), void *argument,
                             unsigned priority, unsigned cpu)
{
    struct thread *thread = process_add_thread(fixture->process, "ring 3", function, argument);

    if (!thread) {
        test_error(fixture->t, "out of memory for a thread");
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

static void serve_requests(void *argument)
{
    struct mailbox *mailbox = argument;
    const uint64_t *with = mailbox->request.arguments;

    for (;;) {
        while (load_acquire(mailbox->state) != CALLER_REQUESTED)
            sys_sleep(2 * MILLISECOND);
        store_release(mailbox->state, CALLER_CALLING);
        mailbox->result =
            system_call(mailbox->request.number, with[0], with[1], with[2], with[3], with[4]);
        store_release(mailbox->state, CALLER_IDLE);
    }
}

struct caller caller_on(struct fixture *fixture, unsigned priority, unsigned cpu)
{
    struct mailbox *mailbox = fixture_alloc(fixture, sizeof(*mailbox));

    return (struct caller){
        .fixture = fixture,
        .mailbox = mailbox,
        .thread = mailbox ? fixture_start(fixture, serve_requests, mailbox, priority, cpu) : NULL,
    };
}

static bool reach(struct caller caller)
{
    process_enter(caller.fixture->process);
    return test_ok(caller.fixture->t);
}

void caller_begin(struct caller caller, struct request request)
{
    if (!reach(caller))
        return;
    caller.mailbox->request = request;
    store_release(caller.mailbox->state, CALLER_REQUESTED);
}

bool caller_has_returned(struct caller caller)
{
    return reach(caller) && load_acquire(caller.mailbox->state) == CALLER_IDLE;
}

/* It also blocks between calls, so it must be in the call both before and after the look. */
static bool is_blocked_in_call(struct caller caller)
{
    return load_acquire(caller.mailbox->state) == CALLER_CALLING &&
           load_acquire(caller.thread->place) == THREAD_BLOCKED &&
           load_acquire(caller.mailbox->state) == CALLER_CALLING;
}

bool caller_settle(struct caller caller)
{
    bool blocked = false;

    fixture_await(caller.fixture,
                  caller_has_returned(caller) || (blocked = is_blocked_in_call(caller)),
                  "a call that must return or block");
    return blocked;
}

static const char *outcome_text(long outcome, struct text text)
{
    text_add(&text, "%ld", outcome);
    return outcome == BLOCKED ? "blocked" : call_error_name(outcome) ?: text.data;
}

void expect_outcome(struct caller caller, long expected, const char *what)
{
    bool blocked = caller_settle(caller);

    if (reach(caller))
        expect_text(caller.fixture->t,
                    outcome_text(blocked ? BLOCKED : caller.mailbox->result, TEXT(32)),
                    outcome_text(expected, TEXT(32)), "%s", what);
}

void expect_timed_out(struct caller caller, const char *what)
{
    fixture_await(caller.fixture, caller_has_returned(caller), what);
    expect_outcome(caller, ERROR_TIMEOUT, what);
}

void expect_call(struct caller caller, struct request request, long expected, const char *what)
{
    caller_begin(caller, request);
    expect_outcome(caller, expected, what);
}
