/*
 * A process whose threads, the puppets, make one system call at a time on the test's orders. The
 * checks do nothing once the test has gone wrong, so that a test reads as a plain script.
 */
#pragma once

#include "kernel/user/calls.h"
#include "kernel/user/process.h"
#include "tests/harness/test.h"

/* For what must happen at once, on a machine that may be emulated and overloaded. */
#define PATIENCE (60 * SECOND)

enum { SCENE_WORDS = 16 };

struct scene {
    struct test *t;
    struct process *process;
    uint32_t *words; /* zeros, in the process */
};

/* A call's number, and its arguments in the order of kernel/user/calls.h. */
struct order {
    uint64_t number, arguments[5];
};

#define ORDER(number, first, ...) ((struct order){number, {(uintptr_t)(first), __VA_ARGS__}})
#define WAIT(word, expected) ORDER(CALL_FUTEX_WAIT, word, expected, FOREVER)
#define WAKE(word, most) ORDER(CALL_FUTEX_WAKE, word, most)
#define REQUEUE(word, expected, to, wake, move) \
    ORDER(CALL_FUTEX_REQUEUE, word, expected, (uintptr_t)(to), wake, move)
#define LOCK(word) ORDER(CALL_FUTEX_LOCK_PI, word, FOREVER)
#define UNLOCK(word) ORDER(CALL_FUTEX_UNLOCK_PI, word)

static inline struct order shared(struct order order)
{
    order.number += FUTEX_SHARED;
    return order;
}

struct puppet {
    struct scene *scene;
    struct thread *thread;
    struct strings *strings; /* in the process */
};

/* Enters the process, and puts the caller above its threads. False is an ERROR, with no scene. */
bool scene_open(struct scene *scene, struct test *t);

/* A crash that the test has not cleared is a FAIL; otherwise this gives the closing PASS. */
void scene_close(struct scene *scene);

/* Each gives NULL with an ERROR. `cpu` may be ANY_CPU. */
enum { ANY_CPU = CPUS_MAX };
void *scene_alloc(struct scene *scene, uint64_t size);
struct thread *scene_start(struct scene *scene, void (*function)(void *), void *argument,
                           unsigned priority, unsigned cpu);

struct puppet puppet_on(struct scene *scene, unsigned priority, unsigned cpu);

static inline struct puppet puppet_at(struct scene *scene, unsigned priority)
{
    return puppet_on(scene, priority, ANY_CPU);
}

/* Gives the order, and does not wait. */
void puppet_begin(struct puppet puppet, struct order order);
bool puppet_has_returned(struct puppet puppet);

/* Waits until its call has returned or blocked. Gives true for blocked. */
bool puppet_settle(struct puppet puppet);

/* `what` names the call in the message. These two judge the latest order. */
void expect_blocked(struct puppet puppet, const char *what);
void expect_returned(struct puppet puppet, long expected, const char *what);

/* For a call with a timeout. */
void expect_timed_out(struct puppet puppet, const char *what);

void expect_to_block(struct puppet puppet, struct order order, const char *what);
void expect_result(struct puppet puppet, struct order order, long expected, const char *what);
void expect_value(struct scene *scene, uint64_t seen, uint64_t expected, const char *what);

/* Sleeps until `condition` holds. False, with a FAIL, if it never does or a thread crashes. */
#define scene_await(scene, condition, what)          \
    ({                                               \
        uint64_t await_until = time_after(PATIENCE); \
        while (test_ok((scene)->t) && !(condition))  \
            scene_pause(scene, await_until, what);   \
        test_ok((scene)->t);                         \
    })

void scene_pause(struct scene *scene, uint64_t until, const char *what);

/* For ring 3: counts up `*counter`, a uint64_t, for ever, with no system call. */
void spin_and_count(void *counter);
