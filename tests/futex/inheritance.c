/*
 * Hazard:   a thread of middling priority keeps a lock's owner off the CPU, and so holds up an
 *           urgent thread that waits for the lock, perhaps through a chain of others.
 * Stimulus: locks taken, waited for and given up one call at a time; and that very inversion.
 * Failure:  a wrong result, lock word or priority; or the urgent thread never gets its lock.
 */
#include "kernel/cpu/smp.h"
#include "tests/futex/fixture.h"

enum { LOW = 4, ABOVE_LOW = 6, MIDDLE = 10, HIGH = 20, HIGHER = 24 };

static void expect_word(struct caller owner, const uint32_t *word, uint32_t flags, const char *what)
{
    if (test_ok(owner.fixture->t))
        expect_hex(owner.fixture->t, *word, owner.thread->id | flags, "%s", what);
}

static void expect_priority(struct caller caller, unsigned expected, const char *what)
{
    if (test_ok(caller.fixture->t))
        expect_eq(caller.fixture->t, caller.thread->priority, expected, "the priority of %s", what);
}

static void lock_and_unlock(struct fixture *fixture)
{
    uint32_t *lock = &fixture->words[0], *second = &fixture->words[1];
    struct caller owner = caller_at(fixture, LOW), early = caller_at(fixture, LOW);
    struct caller urgent = caller_at(fixture, HIGH);

    expect_call(owner, LOCK(lock), 0, "a lock that is free");
    expect_word(owner, lock, 0, "the word of a held lock");
    expect_call(owner, LOCK(lock), ERROR_DEADLOCK, "a second lock by the owner");
    expect_call(early, UNLOCK(lock), ERROR_NOT_OWNER, "an unlock by another thread");
    expect_call(early, LOCK(second), 0, "another lock that is free");
    expect_call(early, LOCK(lock), BLOCKED, "the earlier lock");
    expect_word(owner, lock, FUTEX_WAITERS, "the word of a lock with a waiter");
    expect_call(owner, LOCK(second), ERROR_DEADLOCK, "a lock that would close a circle");
    expect_call(urgent, LOCK(lock), BLOCKED, "the lock of higher priority");
    expect_call(owner, UNLOCK(lock), 0, "the owner's unlock");
    expect_outcome(urgent, 0, "the lock of higher priority");
    expect_word(urgent, lock, FUTEX_WAITERS, "the word after a hand-over");
    expect_call(urgent, UNLOCK(lock), 0, "the second unlock");
    expect_outcome(early, 0, "the earlier lock");
    expect_word(early, lock, 0, "the word after the last hand-over");
    expect_call(early, UNLOCK(lock), 0, "the last unlock");
    if (test_ok(fixture->t))
        expect_hex(fixture->t, *lock, 0, "the word of a free lock");
    expect_call(early, UNLOCK(lock), ERROR_NOT_OWNER, "an unlock of a free lock");
}

FIXTURE_TEST(lock_and_unlock, 420, "futex.lock-pi",
             "a priority-inheritance lock has one owner, and goes to its most urgent waiter");

static void owner_dies(struct fixture *fixture)
{
    uint32_t *wanted = &fixture->words[0], *forgotten = &fixture->words[1],
             *forged = &fixture->words[2];
    struct caller owner = caller_at(fixture, LOW), heir = caller_at(fixture, LOW);

    expect_call(owner, LOCK(wanted), 0, "the first lock");
    expect_call(owner, LOCK(forgotten), 0, "the second lock");
    expect_call(heir, LOCK(wanted), BLOCKED, "the heir's lock");
    caller_begin(owner, REQUEST(CALL_EXIT, 0));
    fixture_await(fixture, load_acquire(owner.thread->place) == THREAD_DEAD, "the owner's end");
    expect_outcome(heir, 0, "the heir's lock");
    expect_word(heir, wanted, FUTEX_OWNER_DIED, "the word after the owner's end");
    expect_call(heir, UNLOCK(wanted), 0, "the heir's unlock");
    if (test_ok(fixture->t))
        expect_hex(fixture->t, *wanted, 0, "the word after the heir's unlock");
    expect_call(heir, LOCK(forgotten), ERROR_NO_OWNER, "a lock whose owner has ended");
    *forged = thread_current()->id;
    expect_call(heir, LOCK(forged), ERROR_NO_OWNER, "a lock that names a kernel thread");
    *forged = FUTEX_OWNER;
    expect_call(heir, LOCK(forged), ERROR_NO_OWNER, "a lock that names no thread");
}

FIXTURE_TEST(owner_dies, 421, "futex.owner-died", "a waiter gets the lock of an owner that ends");

/* On a slow machine the timeout can come before the look, so it tries ever longer ones. */
static void lend_until_timeout(struct caller lender, uint32_t *lock, struct caller borrower)
{
    struct test *t = lender.fixture->t;
    bool seen = false;

    for (uint64_t ns = 20 * MILLISECOND; !seen && test_ok(t) && ns < PATIENCE / 2; ns *= 2) {
        caller_begin(lender, REQUEST(CALL_FUTEX_LOCK_PI, lock, ns));
        seen = caller_settle(lender) && borrower.thread->priority == lender.thread->priority;
        expect_timed_out(lender, "a lock with a timeout");
    }
    if (!seen && test_ok(t))
        test_fail(t, "a waiter with a timeout never lent its priority");
}

static void chain(struct fixture *fixture)
{
    uint32_t *inner = &fixture->words[0], *outer = &fixture->words[1], *side = &fixture->words[2];
    struct caller end = caller_at(fixture, LOW), link = caller_at(fixture, ABOVE_LOW);
    struct caller urgent = caller_at(fixture, HIGH), other = caller_at(fixture, MIDDLE);
    struct caller hasty = caller_at(fixture, HIGHER);

    expect_call(end, LOCK(inner), 0, "the inner lock");
    expect_call(end, LOCK(side), 0, "the side lock");
    expect_call(link, LOCK(outer), 0, "the outer lock");
    expect_call(link, LOCK(inner), BLOCKED, "the link's lock");
    expect_priority(end, ABOVE_LOW, "an owner with one waiter");
    expect_call(other, LOCK(side), BLOCKED, "the wait for the side lock");
    expect_priority(end, MIDDLE, "an owner of two locks with waiters");
    expect_call(urgent, LOCK(outer), BLOCKED, "the urgent lock");
    expect_priority(link, HIGH, "the chain's link");
    expect_priority(end, HIGH, "the chain's end");
    lend_until_timeout(hasty, outer, end);
    expect_priority(end, HIGH, "the chain's end after a waiter timed out");
    if (test_ok(fixture->t))
        thread_set_priority(urgent.thread, HIGH - 1);
    expect_priority(end, HIGH - 1, "the chain's end after a waiter's priority changed");
    expect_call(end, UNLOCK(inner), 0, "the inner unlock");
    expect_priority(end, MIDDLE, "an owner with one lock left");
    expect_call(end, UNLOCK(side), 0, "the side unlock");
    expect_priority(end, LOW, "a thread with no lock left");
    expect_outcome(link, 0, "the link's lock");
    expect_call(link, UNLOCK(outer), 0, "the outer unlock");
    expect_priority(link, ABOVE_LOW, "the link with no waiter left");
    expect_outcome(urgent, 0, "the urgent lock");
}

FIXTURE_TEST(chain, 422, "futex.chain",
             "priority passes along a chain of locks, and is given back");

/* Time is told in ticks during which the hog ran, so that a stalled machine fails nothing. */
static bool returns_despite(struct caller caller, const uint64_t *hog, unsigned ticks)
{
    uint64_t until = time_after(PATIENCE);

    while (test_ok(caller.fixture->t) && !caller_has_returned(caller) && ticks) {
        uint64_t before = load_acquire(*hog);

        thread_sleep(TICK_NS);
        fixture_pause(caller.fixture, until, "either the hog or the owner to run");
        ticks -= load_acquire(*hog) != before;
    }
    return caller_has_returned(caller);
}

static void inversion(struct fixture *fixture)
{
    unsigned cpu = cpu_last_online();
    uint32_t *inner = &fixture->words[0], *outer = &fixture->words[1];
    uint64_t *hog = (uint64_t *)&fixture->words[2];
    struct caller owner = caller_on(fixture, LOW, cpu), link = caller_on(fixture, ABOVE_LOW, cpu);
    struct caller urgent = caller_on(fixture, HIGH, cpu);

    expect_call(owner, LOCK(inner), 0, "the inner lock");
    expect_call(link, LOCK(outer), 0, "the outer lock");
    expect_call(link, LOCK(inner), BLOCKED, "the link's lock");
    fixture_start(fixture, spin_and_count, hog, MIDDLE, cpu);
    fixture_await(fixture, load_acquire(*hog), "the hog's start");
    caller_begin(owner, UNLOCK(inner));
    if (returns_despite(owner, hog, 5))
        test_error(fixture->t,
                   "the owner ran past the hog with no urgent waiter, so there is no inversion");
    expect_call(urgent, LOCK(outer), BLOCKED, "the urgent lock");
    /* An unlock drops its caller below the hog again, so only the next in line shows it done. */
    if (!returns_despite(link, hog, 100) && test_ok(fixture->t))
        test_fail(fixture->t,
                  "the inversion stands: a hog of priority %d keeps off the CPU the owner that "
                  "priority %d waits for",
                  MIDDLE, HIGH);
    expect_outcome(link, 0, "the link's lock");
    caller_begin(link, UNLOCK(outer));
    fixture_await(fixture, caller_has_returned(urgent), "the urgent lock");
    expect_outcome(urgent, 0, "the urgent lock");
}

FIXTURE_TEST(inversion, 423, "futex.inversion",
             "inheritance through two locks ends a priority inversion");
