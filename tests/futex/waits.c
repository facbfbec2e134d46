/*
 * Hazard:   a wake-up that reaches too few waiters, too many, or those of another futex.
 * Stimulus: threads in ring 3 wait, wake and requeue, one call at a time.
 * Failure:  a call gave the wrong result, or the wrong thread woke.
 */
#include "kernel/mm/page.h"
#include "tests/futex/scene.h"

#define TIMEOUT (30 * MILLISECOND)

static void wait_and_wake(struct test *t)
{
    struct scene scene;

    if (!scene_open(&scene, t))
        return;

    uint32_t *word = scene.words;
    struct puppet waker = puppet_at(&scene, PRIORITY_NORMAL);
    struct puppet first = puppet_at(&scene, PRIORITY_NORMAL);
    struct puppet second = puppet_at(&scene, PRIORITY_NORMAL);
    struct puppet third = puppet_at(&scene, PRIORITY_NORMAL);
    struct puppet urgent = puppet_at(&scene, PRIORITY_NORMAL + 1);

    *word = 7;
    expect_result(first, WAIT(word, 8), ERROR_CHANGED, "a wait for another value");
    expect_result(waker, WAKE(word, 1), 0, "a wake with no waiter");
    expect_to_block(first, WAIT(word, 7), "the first wait");
    expect_to_block(second, WAIT(word, 7), "the second wait");
    expect_to_block(third, WAIT(word, 7), "the third wait");
    expect_to_block(urgent, WAIT(word, 7), "the wait of higher priority");
    expect_result(waker, WAKE(word, 0), 0, "a wake of none");
    expect_result(waker, WAKE(word, 1), 1, "a wake of one");
    expect_returned(urgent, 0, "the wait of higher priority");
    expect_result(waker, WAKE(word, 2), 2, "a wake of two");
    expect_returned(first, 0, "the first wait");
    expect_returned(second, 0, "the second wait");
    expect_blocked(third, "the third wait");
    expect_result(waker, WAKE(word, UINT32_MAX), 1, "a wake of all");
    expect_returned(third, 0, "the third wait");
    if (test_ok(t))
        expect_value(&scene, third.thread->events.counts[SOFTWARE_WAIT], 0, "wait events");
    scene_close(&scene);
}

TEST(wait_and_wake, 410, "futex.wake", "a wake takes as many as asked, by priority and then age");

static void timeout(struct test *t)
{
    struct scene scene;

    if (!scene_open(&scene, t))
        return;

    uint32_t *word = scene.words;
    struct puppet waiter = puppet_at(&scene, PRIORITY_NORMAL);
    struct puppet waker = puppet_at(&scene, PRIORITY_NORMAL);
    uint64_t start = clock_now_ns();

    puppet_begin(waiter, ORDER(CALL_FUTEX_WAIT, word, 0, TIMEOUT));
    expect_timed_out(waiter, "a wait that nobody wakes");
    if (test_ok(t) && clock_now_ns() - start < TIMEOUT)
        test_fail(t, "a wait timed out early: after %lu ns, expected %lu", clock_now_ns() - start,
                  TIMEOUT);
    puppet_begin(waiter, ORDER(CALL_FUTEX_WAIT, word, 0, 0));
    expect_timed_out(waiter, "a wait of no time");
    expect_result(waker, WAKE(word, 1), 0, "a wake after the timeouts");
    expect_to_block(waiter, ORDER(CALL_FUTEX_WAIT, word, 0, FOREVER - 1), "the longest timed wait");
    expect_result(waker, WAKE(word, 1), 1, "a wake in time");
    expect_returned(waiter, 0, "the longest timed wait");
    scene_close(&scene);
}

TEST(timeout, 411, "futex.timeout", "a wait times out, never early, and leaves the queue");

/* Many times the number of buckets, so that some share the waiter's. */
enum { NEIGHBOURS = 16384 };

struct sweep {
    uint64_t woken;
    bool done;
    uint32_t words[NEIGHBOURS];
};

static void wake_each(void *argument)
{
    struct sweep *sweep = argument;

    for (size_t i = 0; i < NEIGHBOURS; i++)
        sweep->woken += sys_futex_wake(&sweep->words[i], FUTEX_PRIVATE, UINT32_MAX);
    store_release(sweep->done, true);
}

static void buckets(struct test *t)
{
    struct scene scene;

    if (!scene_open(&scene, t))
        return;

    struct puppet waiter = puppet_at(&scene, PRIORITY_NORMAL);
    struct sweep *sweep = scene_alloc(&scene, sizeof(*sweep));

    expect_to_block(waiter, WAIT(scene.words, 0), "the wait");
    if (sweep && scene_start(&scene, wake_each, sweep, PRIORITY_NORMAL, ANY_CPU) &&
        scene_await(&scene, load_acquire(sweep->done), "the wakes"))
        expect_value(&scene, sweep->woken, 0, "waiters woken through other futexes");
    expect_blocked(waiter, "the wait");
    scene_close(&scene);
}

TEST(buckets, 412, "futex.buckets", "futexes that share a hash bucket keep their waiters apart");

static void requeue(struct test *t)
{
    struct scene scene;
    struct puppet waiters[4];

    if (!scene_open(&scene, t))
        return;

    uint32_t *from = &scene.words[0], *to = &scene.words[1];
    struct puppet mover = puppet_at(&scene, PRIORITY_NORMAL);

    for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
        waiters[i] = puppet_at(&scene, PRIORITY_NORMAL);
        expect_to_block(waiters[i], WAIT(from, 0), "a wait");
    }
    *from = 1;
    expect_result(mover, REQUEUE(from, 0, to, 1, 1), ERROR_CHANGED, "a requeue for a stale value");
    expect_result(mover, REQUEUE(from, 1, from, 0, UINT32_MAX), 4, "a requeue on to itself");
    expect_result(mover, REQUEUE(from, 1, to, 1, 2), 3, "a requeue that wakes 1 and moves 2");
    expect_returned(waiters[0], 0, "the first wait");
    expect_result(mover, WAKE(from, UINT32_MAX), 1, "a wake of the first futex");
    expect_returned(waiters[3], 0, "the wait that stayed");
    expect_blocked(waiters[1], "a wait that was moved");
    expect_result(mover, WAKE(to, 1), 1, "a wake of the second futex");
    expect_returned(waiters[1], 0, "the first wait that was moved");
    expect_blocked(waiters[2], "the second wait that was moved");
    expect_result(mover, WAKE(to, UINT32_MAX), 1, "the last wake");
    expect_returned(waiters[2], 0, "the second wait that was moved");
    scene_close(&scene);
}

TEST(requeue, 413, "futex.requeue", "compare-and-requeue wakes some waiters and moves others");

static void share_page(struct scene *here, struct scene *there, phys_t page)
{
    struct puppet one = puppet_at(here, PRIORITY_NORMAL);
    uint32_t *ours = space_map_shared(&here->process->space, page);
    uint32_t *theirs = space_map_shared(&there->process->space, page);
    struct puppet other = puppet_at(there, PRIORITY_NORMAL);

    if (!ours || !theirs || ours == theirs || here->words != there->words)
        return test_error(here->t, "the two spaces are not laid out as this test needs");
    expect_to_block(one, shared(WAIT(ours, 0)), "a shared wait");
    expect_result(other, shared(WAKE(theirs + 1, 1)), 0, "a shared wake of the next word");
    expect_result(other, WAKE(theirs, 1), 0, "a private wake from the other space");
    expect_result(other, shared(REQUEUE(theirs, 0, theirs + 1, 0, 1)), 1,
                  "a shared requeue from the other space");
    expect_result(other, shared(WAKE(theirs + 1, 1)), 1, "a shared wake from the other space");
    expect_returned(one, 0, "the shared wait");

    expect_result(one, shared(LOCK(ours)), 0, "a shared lock");
    expect_to_block(other, shared(LOCK(theirs)), "the same lock in the other space");
    expect_result(one, shared(UNLOCK(ours)), 0, "the shared unlock");
    expect_returned(other, 0, "the lock in the other space");

    expect_to_block(one, WAIT(here->words, 0), "a private wait");
    expect_result(other, WAKE(there->words, 1), 0, "a private wake of the same address elsewhere");
    expect_result(other, shared(WAKE(there->words, 1)), 0, "a shared wake of that address");
    expect_blocked(one, "the private wait");
}

static void two_spaces(struct test *t)
{
    struct scene here, there;
    phys_t page = page_alloc(PAGE_SIZE);

    if (!page)
        return test_error(t, "out of memory for a page");
    *(uint32_t *)phys_to_virt(page) = 0;
    if (scene_open(&here, t)) {
        if (scene_open(&there, t)) {
            share_page(&here, &there, page);
            scene_close(&there);
        }
        scene_close(&here);
    }
    page_free(page, PAGE_SIZE);
}

TEST(two_spaces, 414, "futex.shared",
     "shared futexes work between two address spaces, and private ones do not");

static void expect_refused(struct puppet puppet, uintptr_t address, long error, const char *what)
{
    uint32_t *good = puppet.scene->words;
    const struct {
        const char *name;
        struct order order;
    } calls[] = {
        {"wait", WAIT(address, 1)},
        {"wake", WAKE(address, 1)},
        {"requeue from it", REQUEUE(address, 0, good, 1, 1)},
        {"requeue to it", REQUEUE(good, 0, address, 1, 1)},
        {"lock", LOCK(address)},
        {"unlock", UNLOCK(address)},
    };

    for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
        test_context(puppet.scene->t, "%s, private", what);
        expect_result(puppet, calls[i].order, error, calls[i].name);
        test_context(puppet.scene->t, "%s, shared", what);
        expect_result(puppet, shared(calls[i].order), error, calls[i].name);
    }
}

static void bad_addresses(struct test *t)
{
    struct scene scene;

    if (!scene_open(&scene, t))
        return;

    struct puppet puppet = puppet_at(&scene, PRIORITY_NORMAL);
    uintptr_t page = (uintptr_t)scene.words;

    expect_refused(puppet, page + 1, ERROR_MISALIGNED, "an odd address");
    expect_refused(puppet, page + PAGE_SIZE - 2, ERROR_MISALIGNED, "a word across two pages");
    expect_refused(puppet, 0, ERROR_BAD_ADDRESS, "address 0");
    expect_refused(puppet, page + PAGE_SIZE, ERROR_BAD_ADDRESS, "an unmapped page");
    expect_refused(puppet, USER_END, ERROR_BAD_ADDRESS, "a non-canonical address");
    expect_refused(puppet, (uintptr_t)&boot_cpu, ERROR_BAD_ADDRESS, "the kernel's data");
    scene_close(&scene);
}

TEST(bad_addresses, 415, "futex.bad-address", "every call refuses a bad or misaligned address");
