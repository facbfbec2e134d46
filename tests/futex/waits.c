/*
 * Hazard:   a wake-up that reaches too few waiters, too many, or those of another futex.
 * Stimulus: threads in ring 3 wait, wake and requeue, one call at a time.
 * Failure:  a call gave the wrong result, or the wrong thread woke.
 */
#include "kernel/mm/page.h"
#include "tests/futex/fixture.h"

#define TIMEOUT (30 * MILLISECOND)

static void wait_and_wake(struct fixture *fixture)
{
    uint32_t *word = fixture->words;
    struct caller waker = caller_at(fixture, PRIORITY_NORMAL);
    struct caller first = caller_at(fixture, PRIORITY_NORMAL);
    struct caller second = caller_at(fixture, PRIORITY_NORMAL);
    struct caller third = caller_at(fixture, PRIORITY_NORMAL);
    struct caller urgent = caller_at(fixture, PRIORITY_NORMAL + 1);

    *word = 7;
    expect_call(first, WAIT(word, 8), ERROR_CHANGED, "a wait for another value");
    expect_call(waker, WAKE(word, 1), 0, "a wake with no waiter");
    expect_call(first, WAIT(word, 7), BLOCKED, "the first wait");
    expect_call(second, WAIT(word, 7), BLOCKED, "the second wait");
    expect_call(third, WAIT(word, 7), BLOCKED, "the third wait");
    expect_call(urgent, WAIT(word, 7), BLOCKED, "the wait of higher priority");
    expect_call(waker, WAKE(word, 0), 0, "a wake of none");
    expect_call(waker, WAKE(word, 1), 1, "a wake of one");
    expect_outcome(urgent, 0, "the wait of higher priority");
    expect_call(waker, WAKE(word, 2), 2, "a wake of two");
    expect_outcome(first, 0, "the first wait");
    expect_outcome(second, 0, "the second wait");
    expect_outcome(third, BLOCKED, "the third wait");
    expect_call(waker, WAKE(word, UINT32_MAX), 1, "a wake of all");
    expect_outcome(third, 0, "the third wait");
    if (test_ok(fixture->t))
        expect_eq(fixture->t, third.thread->events.counts[SOFTWARE_WAIT], 0, "wait events");
}

FIXTURE_TEST(wait_and_wake, 410, "futex.wake",
             "a wake takes as many as asked, by priority and then age");

static void timeout(struct fixture *fixture)
{
    uint32_t *word = fixture->words;
    struct caller waiter = caller_at(fixture, PRIORITY_NORMAL);
    struct caller waker = caller_at(fixture, PRIORITY_NORMAL);
    uint64_t start = clock_now_ns();

    caller_begin(waiter, REQUEST(CALL_FUTEX_WAIT, word, 0, TIMEOUT));
    expect_timed_out(waiter, "a wait that nobody wakes");
    if (test_ok(fixture->t))
        expect_range(fixture->t, clock_now_ns() - start, TIMEOUT, UINT64_MAX,
                     "ns until a wait timed out");
    caller_begin(waiter, REQUEST(CALL_FUTEX_WAIT, word, 0, 0));
    expect_timed_out(waiter, "a wait of no time");
    expect_call(waker, WAKE(word, 1), 0, "a wake after the timeouts");
    expect_call(waiter, REQUEST(CALL_FUTEX_WAIT, word, 0, FOREVER - 1), BLOCKED,
                "the longest timed wait");
    expect_call(waker, WAKE(word, 1), 1, "a wake in time");
    expect_outcome(waiter, 0, "the longest timed wait");
}

FIXTURE_TEST(timeout, 411, "futex.timeout", "a wait times out, never early, and leaves the queue");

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

static void buckets(struct fixture *fixture)
{
    struct caller waiter = caller_at(fixture, PRIORITY_NORMAL);
    struct sweep *sweep = fixture_alloc(fixture, sizeof(*sweep));

    expect_call(waiter, WAIT(fixture->words, 0), BLOCKED, "the wait");
    if (sweep && fixture_start(fixture, wake_each, sweep, PRIORITY_NORMAL, ANY_CPU) &&
        fixture_await(fixture, load_acquire(sweep->done), "the wakes"))
        expect_eq(fixture->t, sweep->woken, 0, "waiters woken through other futexes");
    expect_outcome(waiter, BLOCKED, "the wait");
}

FIXTURE_TEST(buckets, 412, "futex.buckets",
             "futexes that share a hash bucket keep their waiters apart");

static void requeue(struct fixture *fixture)
{
    struct caller waiters[4];

    uint32_t *from = &fixture->words[0], *to = &fixture->words[1];
    struct caller mover = caller_at(fixture, PRIORITY_NORMAL);

    for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
        waiters[i] = caller_at(fixture, PRIORITY_NORMAL);
        expect_call(waiters[i], WAIT(from, 0), BLOCKED, "a wait");
    }
    *from = 1;
    expect_call(mover, REQUEUE(from, 0, to, 1, 1), ERROR_CHANGED, "a requeue for a stale value");
    expect_call(mover, REQUEUE(from, 1, from, 0, UINT32_MAX), 4, "a requeue on to itself");
    expect_call(mover, REQUEUE(from, 1, to, 1, 2), 3, "a requeue that wakes 1 and moves 2");
    expect_outcome(waiters[0], 0, "the first wait");
    expect_call(mover, WAKE(from, UINT32_MAX), 1, "a wake of the first futex");
    expect_outcome(waiters[3], 0, "the wait that stayed");
    expect_outcome(waiters[1], BLOCKED, "a wait that was moved");
    expect_call(mover, WAKE(to, 1), 1, "a wake of the second futex");
    expect_outcome(waiters[1], 0, "the first wait that was moved");
    expect_outcome(waiters[2], BLOCKED, "the second wait that was moved");
    expect_call(mover, WAKE(to, UINT32_MAX), 1, "the last wake");
    expect_outcome(waiters[2], 0, "the second wait that was moved");
}

FIXTURE_TEST(requeue, 413, "futex.requeue",
             "compare-and-requeue wakes some waiters and moves others");

static void share_page(struct fixture *here, struct fixture *there, phys_t page)
{
    struct caller one = caller_at(here, PRIORITY_NORMAL);
    uint32_t *ours = space_map_shared(&here->process->space, page);
    uint32_t *theirs = space_map_shared(&there->process->space, page);
    struct caller other = caller_at(there, PRIORITY_NORMAL);

    if (!ours || !theirs || ours == theirs || here->words != there->words)
        return test_error(here->t, "the two spaces are not laid out as this test needs");
    expect_call(one, shared(WAIT(ours, 0)), BLOCKED, "a shared wait");
    expect_call(other, shared(WAKE(theirs + 1, 1)), 0, "a shared wake of the next word");
    expect_call(other, WAKE(theirs, 1), 0, "a private wake from the other space");
    expect_call(other, shared(REQUEUE(theirs, 0, theirs + 1, 0, 1)), 1,
                "a shared requeue from the other space");
    expect_call(other, shared(WAKE(theirs + 1, 1)), 1, "a shared wake from the other space");
    expect_outcome(one, 0, "the shared wait");

    expect_call(one, shared(LOCK(ours)), 0, "a shared lock");
    expect_call(other, shared(LOCK(theirs)), BLOCKED, "the same lock in the other space");
    expect_call(one, shared(UNLOCK(ours)), 0, "the shared unlock");
    expect_outcome(other, 0, "the lock in the other space");

    expect_call(one, WAIT(here->words, 0), BLOCKED, "a private wait");
    expect_call(other, WAKE(there->words, 1), 0, "a private wake of the same address elsewhere");
    expect_call(other, shared(WAKE(there->words, 1)), 0, "a shared wake of that address");
    expect_outcome(one, BLOCKED, "the private wait");
}

static void two_spaces(struct test *t)
{
    struct fixture here, there;
    phys_t page = page_alloc(PAGE_SIZE);

    if (!page)
        return test_error(t, "out of memory for a page");
    *(uint32_t *)phys_to_virt(page) = 0;
    if (fixture_open(&here, t)) {
        if (fixture_open(&there, t)) {
            share_page(&here, &there, page);
            fixture_close(&there);
        }
        fixture_close(&here);
    }
    page_free(page, PAGE_SIZE);
}

TEST(two_spaces, 414, "futex.shared",
     "shared futexes work between two address spaces, and private ones do not");

static void expect_refused(struct caller caller, uintptr_t address, long error, const char *what)
{
    uint32_t *good = caller.fixture->words;
    const struct {
        const char *name;
        struct request request;
    } calls[] = {
        {"wait", WAIT(address, 1)},
        {"wake", WAKE(address, 1)},
        {"requeue from it", REQUEUE(address, 0, good, 1, 1)},
        {"requeue to it", REQUEUE(good, 0, address, 1, 1)},
        {"lock", LOCK(address)},
        {"unlock", UNLOCK(address)},
    };

    for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
        test_context(caller.fixture->t, "%s, private", what);
        expect_call(caller, calls[i].request, error, calls[i].name);
        test_context(caller.fixture->t, "%s, shared", what);
        expect_call(caller, shared(calls[i].request), error, calls[i].name);
    }
}

static void bad_addresses(struct fixture *fixture)
{
    struct caller caller = caller_at(fixture, PRIORITY_NORMAL);
    uintptr_t page = (uintptr_t)fixture->words;

    expect_refused(caller, page + 1, ERROR_MISALIGNED, "an odd address");
    expect_refused(caller, page + PAGE_SIZE - 2, ERROR_MISALIGNED, "a word across two pages");
    expect_refused(caller, 0, ERROR_BAD_ADDRESS, "address 0");
    expect_refused(caller, page + PAGE_SIZE, ERROR_BAD_ADDRESS, "an unmapped page");
    expect_refused(caller, USER_END, ERROR_BAD_ADDRESS, "a non-canonical address");
    expect_refused(caller, (uintptr_t)&boot_cpu, ERROR_BAD_ADDRESS, "the kernel's data");
}

FIXTURE_TEST(bad_addresses, 415, "futex.bad-address",
             "every call refuses a bad or misaligned address");
