/*
 * Hazard:   a thread of middling priority keeps a lock's owner off the CPU, and so holds up an
 *           urgent thread that waits for the lock, perhaps through a chain of others.
 * Stimulus: locks taken, waited for and given up one call at a time; and that very inversion.
 * Failure:  a wrong result, lock word or priority; or the urgent thread never gets its lock.
 */
#include "kernel/cpu/smp.h"
#include "tests/futex/scene.h"

enum { LOW = 4, ABOVE_LOW = 6, MIDDLE = 10, HIGH = 20, HIGHER = 24 };

static void expect_word(struct puppet owner, const uint32_t *word, uint32_t flags, const char *what)
{
    if (test_ok(owner.scene->t))
        expect_value(owner.scene, *word, owner.thread->id | flags, what);
}

static void expect_priority(struct puppet puppet, unsigned expected, const char *what)
{
    if (test_ok(puppet.scene->t) && puppet.thread->priority != expected)
        test_fail(puppet.scene->t, "%s runs at priority %u, expected %u", what,
                  puppet.thread->priority, expected);
}

static void lock_and_unlock(struct test *t)
{
    struct scene scene;

    if (!scene_open(&scene, t))
        return;

    uint32_t *lock = &scene.words[0], *second = &scene.words[1];
    struct puppet owner = puppet_at(&scene, LOW), early = puppet_at(&scene, LOW);
    struct puppet urgent = puppet_at(&scene, HIGH);

    expect_result(owner, LOCK(lock), 0, "a lock that is free");
    expect_word(owner, lock, 0, "the word of a held lock");
    expect_result(owner, LOCK(lock), ERROR_DEADLOCK, "a second lock by the owner");
    expect_result(early, UNLOCK(lock), ERROR_NOT_OWNER, "an unlock by another thread");
    expect_result(early, LOCK(second), 0, "another lock that is free");
    expect_to_block(early, LOCK(lock), "the earlier lock");
    expect_word(owner, lock, FUTEX_WAITERS, "the word of a lock with a waiter");
    expect_result(owner, LOCK(second), ERROR_DEADLOCK, "a lock that would close a circle");
    expect_to_block(urgent, LOCK(lock), "the lock of higher priority");
    expect_result(owner, UNLOCK(lock), 0, "the owner's unlock");
    expect_returned(urgent, 0, "the lock of higher priority");
    expect_word(urgent, lock, FUTEX_WAITERS, "the word after a hand-over");
    expect_result(urgent, UNLOCK(lock), 0, "the second unlock");
    expect_returned(early, 0, "the earlier lock");
    expect_word(early, lock, 0, "the word after the last hand-over");
    expect_result(early, UNLOCK(lock), 0, "the last unlock");
    expect_value(&scene, *lock, 0, "the word of a free lock");
    expect_result(early, UNLOCK(lock), ERROR_NOT_OWNER, "an unlock of a free lock");
    scene_close(&scene);
}

TEST(lock_and_unlock, 420, "futex.lock-pi",
     "a priority-inheritance lock has one owner, and goes to its most urgent waiter");

static void owner_dies(struct test *t)
{
    struct scene scene;

    if (!scene_open(&scene, t))
        return;

    uint32_t *wanted = &scene.words[0], *forgotten = &scene.words[1], *forged = &scene.words[2];
    struct puppet owner = puppet_at(&scene, LOW), heir = puppet_at(&scene, LOW);

    expect_result(owner, LOCK(wanted), 0, "the first lock");
    expect_result(owner, LOCK(forgotten), 0, "the second lock");
    expect_to_block(heir, LOCK(wanted), "the heir's lock");
    puppet_begin(owner, ORDER(CALL_EXIT, 0));
    scene_await(&scene, load_acquire(owner.thread->place) == THREAD_DEAD, "the owner's end");
    expect_returned(heir, 0, "the heir's lock");
    expect_word(heir, wanted, FUTEX_OWNER_DIED, "the word after the owner's end");
    expect_result(heir, UNLOCK(wanted), 0, "the heir's unlock");
    expect_value(&scene, *wanted, 0, "the word after the heir's unlock");
    expect_result(heir, LOCK(forgotten), ERROR_NO_OWNER, "a lock whose owner has ended");
    *forged = thread_current()->id;
    expect_result(heir, LOCK(forged), ERROR_NO_OWNER, "a lock that names a kernel thread");
    *forged = FUTEX_OWNER;
    expect_result(heir, LOCK(forged), ERROR_NO_OWNER, "a lock that names no thread");
    scene_close(&scene);
}

TEST(owner_dies, 421, "futex.owner-died", "a waiter gets the lock of an owner that ends");

/* On a slow machine the timeout can come before the look, so it tries ever longer ones. */
static void lend_until_timeout(struct puppet lender, uint32_t *lock, struct puppet borrower)
{
    struct test *t = lender.scene->t;
    bool seen = false;

    for (uint64_t ns = 20 * MILLISECOND; !seen && test_ok(t) && ns < PATIENCE / 2; ns *= 2) {
        puppet_begin(lender, ORDER(CALL_FUTEX_LOCK_PI, lock, ns));
        seen = puppet_settle(lender) && borrower.thread->priority == lender.thread->priority;
        expect_timed_out(lender, "a lock with a timeout");
    }
    if (!seen && test_ok(t))
        test_fail(t, "a waiter with a timeout never lent its priority");
}

static void chain(struct test *t)
{
    struct scene scene;

    if (!scene_open(&scene, t))
        return;

    uint32_t *inner = &scene.words[0], *outer = &scene.words[1], *side = &scene.words[2];
    struct puppet end = puppet_at(&scene, LOW), link = puppet_at(&scene, ABOVE_LOW);
    struct puppet urgent = puppet_at(&scene, HIGH), other = puppet_at(&scene, MIDDLE);
    struct puppet hasty = puppet_at(&scene, HIGHER);

    expect_result(end, LOCK(inner), 0, "the inner lock");
    expect_result(end, LOCK(side), 0, "the side lock");
    expect_result(link, LOCK(outer), 0, "the outer lock");
    expect_to_block(link, LOCK(inner), "the link's lock");
    expect_priority(end, ABOVE_LOW, "an owner with one waiter");
    expect_to_block(other, LOCK(side), "the wait for the side lock");
    expect_priority(end, MIDDLE, "an owner of two locks with waiters");
    expect_to_block(urgent, LOCK(outer), "the urgent lock");
    expect_priority(link, HIGH, "the chain's link");
    expect_priority(end, HIGH, "the chain's end");
    lend_until_timeout(hasty, outer, end);
    expect_priority(end, HIGH, "the chain's end, after a waiter timed out,");
    if (test_ok(t))
        thread_set_priority(urgent.thread, HIGH - 1);
    expect_priority(end, HIGH - 1, "the chain's end, after a waiter's priority changed,");
    expect_result(end, UNLOCK(inner), 0, "the inner unlock");
    expect_priority(end, MIDDLE, "an owner with one lock left");
    expect_result(end, UNLOCK(side), 0, "the side unlock");
    expect_priority(end, LOW, "a thread with no lock left");
    expect_returned(link, 0, "the link's lock");
    expect_result(link, UNLOCK(outer), 0, "the outer unlock");
    expect_priority(link, ABOVE_LOW, "the link with no waiter left");
    expect_returned(urgent, 0, "the urgent lock");
    scene_close(&scene);
}

TEST(chain, 422, "futex.chain", "priority passes along a chain of locks, and is given back");

/* Time is told in ticks during which the hog ran, so that a stalled machine fails nothing. */
static bool returns_despite(struct puppet puppet, const uint64_t *hog, unsigned ticks)
{
    uint64_t until = time_after(PATIENCE);

    while (test_ok(puppet.scene->t) && !puppet_has_returned(puppet) && ticks) {
        uint64_t before = load_acquire(*hog);

        thread_sleep(TICK_NS);
        scene_pause(puppet.scene, until, "either the hog or the owner to run");
        ticks -= load_acquire(*hog) != before;
    }
    return puppet_has_returned(puppet);
}

static void inversion(struct test *t)
{
    struct scene scene;
    unsigned cpu = 0;

    if (!scene_open(&scene, t))
        return;
    for_each_online_cpu (index)
        cpu = index;

    uint32_t *inner = &scene.words[0], *outer = &scene.words[1];
    uint64_t *hog = (uint64_t *)&scene.words[2];
    struct puppet owner = puppet_on(&scene, LOW, cpu), link = puppet_on(&scene, ABOVE_LOW, cpu);
    struct puppet urgent = puppet_on(&scene, HIGH, cpu);

    expect_result(owner, LOCK(inner), 0, "the inner lock");
    expect_result(link, LOCK(outer), 0, "the outer lock");
    expect_to_block(link, LOCK(inner), "the link's lock");
    scene_start(&scene, spin_and_count, hog, MIDDLE, cpu);
    scene_await(&scene, load_acquire(*hog), "the hog's start");
    puppet_begin(owner, UNLOCK(inner));
    if (returns_despite(owner, hog, 5))
        test_error(t, "the owner ran past the hog with no urgent waiter, so there is no inversion");
    expect_to_block(urgent, LOCK(outer), "the urgent lock");
    /* An unlock drops its caller below the hog again, so only the next in line shows it done. */
    if (!returns_despite(link, hog, 100) && test_ok(t))
        test_fail(t,
                  "the inversion stands: a hog of priority %d keeps off the CPU the owner that "
                  "priority %d waits for",
                  MIDDLE, HIGH);
    expect_returned(link, 0, "the link's lock");
    puppet_begin(link, UNLOCK(outer));
    scene_await(&scene, puppet_has_returned(urgent), "the urgent lock");
    expect_returned(urgent, 0, "the urgent lock");
    scene_close(&scene);
}

TEST(inversion, 423, "futex.inversion", "inheritance through two locks ends a priority inversion");
