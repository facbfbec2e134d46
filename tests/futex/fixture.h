/*
 * A process whose threads, the callers, make one system call at a time at the test's request. The
 * checks do nothing once the test has gone wrong, so that a test reads as a plain script.
 */
#pragma once

#include "kernel/user/calls.h"
#include "kernel/user/process.h"
#include "tests/harness/expect.h"

/* For what must happen at once, on a machine that may be emulated and overloaded. */
#define PATIENCE (60 * SECOND)

enum { FIXTURE_WORDS = 16 };

struct fixture {
    struct test *t;
    struct process *process;
    uint32_t *words; /* zeros, in the process */
};

/* A call's number, and its arguments in the order of kernel/user/calls.h. */
struct request {
    uint64_t number, arguments[5];
};

#define REQUEST(number, first, ...) ((struct request){number, {(uintptr_t)(first), __VA_ARGS__}})
#define WAIT(word, expected) REQUEST(CALL_FUTEX_WAIT, word, expected, FOREVER)
#define WAKE(word, most) REQUEST(CALL_FUTEX_WAKE, word, most)
#define REQUEUE(word, expected, to, wake, move) \
    REQUEST(CALL_FUTEX_REQUEUE, word, expected, (uintptr_t)(to), wake, move)
#define LOCK(word) REQUEST(CALL_FUTEX_LOCK_PI, word, FOREVER)
#define UNLOCK(word) REQUEST(CALL_FUTEX_UNLOCK_PI, word)

static inline struct request shared(struct request request)
{
    request.number += FUTEX_SHARED;
    return request;
}

struct caller {
    struct fixture *fixture;
    struct thread *thread;
    struct mailbox *mailbox; /* in the process */
};

/* Enters the process, and puts the caller above its threads. False is an ERROR, with no fixture. */
bool fixture_open(struct fixture *fixture, struct test *t);

/* A crash that the test has not cleared is a FAIL; otherwise this gives the closing PASS. */
void fixture_close(struct fixture *fixture);

/* As TEST(), for a function that takes an open fixture. */
#define FIXTURE_TEST(function, ...)             \
    static void function##_test(struct test *t) \
    {                                           \
        struct fixture fixture;                 \
        if (fixture_open(&fixture, t)) {        \
            function(&fixture);                 \
            fixture_close(&fixture);            \
        }                                       \
    }                                           \
    TEST(function##_test, __VA_ARGS__)

/* Each gives NULL with an ERROR. `cpu` may be ANY_CPU. */
enum { ANY_CPU = CPUS_MAX };
void *fixture_alloc(struct fixture *fixture, uint64_t size);
struct thread *fixture_start(struct fixture *fixture, void (*function)(void *), void *argument,
                             unsigned priority, unsigned cpu);

struct caller caller_on(struct fixture *fixture, unsigned priority, unsigned cpu);

static inline struct caller caller_at(struct fixture *fixture, unsigned priority)
{
    return caller_on(fixture, priority, ANY_CPU);
}

/* Sends the request, and does not wait. */
void caller_begin(struct caller caller, struct request request);
bool caller_has_returned(struct caller caller);

/* Waits until its call has returned or blocked. Gives true for blocked. */
bool caller_settle(struct caller caller);

/* A call's outcome is its result, or this. */
#define BLOCKED INT64_MIN

/* Checks the outcome of a new call, or of the latest. `what` names the call in the message. */
void expect_call(struct caller caller, struct request request, long expected, const char *what);
void expect_outcome(struct caller caller, long expected, const char *what);

/* Waits for the latest call to return, which it must do by its timeout. */
void expect_timed_out(struct caller caller, const char *what);

/* Sleeps until `condition` holds. False, with a FAIL, if it never does or a thread crashes. */
#define fixture_await(fixture, condition, what)        \
    ({                                                 \
        uint64_t await_until = time_after(PATIENCE);   \
        while (test_ok((fixture)->t) && !(condition))  \
            fixture_pause(fixture, await_until, what); \
        test_ok((fixture)->t);                         \
    })

void fixture_pause(struct fixture *fixture, uint64_t until, const char *what);

/* For ring 3: counts up `*counter`, a uint64_t, for ever, with no system call. */
void spin_and_count(void *counter);
