/*
 * Hazard:   races between waits, wakes, requeues, hand-overs and timeouts on several CPUs.
 * Stimulus: seeded threads of mixed priority contend for a mutex, two nested inheritance locks
 *           taken in ring 3 where they are free, and a pair of futexes with short timeouts.
 * Failure:  two owners at once, a wake-up lost or counted twice, or a priority never given back.
 */
#include "kernel/lib/random.h"
#include "tests/futex/fixture.h"

enum { WORKERS = 8, MOVES = 400, IDLE_TICKS_MAX = 300 };
enum { MUTEX_FREE, MUTEX_HELD, MUTEX_WANTED };

struct guarded {
    uint32_t word, users;
};

struct shared {
    struct guarded mutex, outer, inner;
    uint32_t from, to;
    uint64_t moves, overlaps, wrong_results, wakes_given, wakes_taken;
    struct worker {
        struct shared *shared;
        const struct thread *thread; /* ring 3 cannot read it */
        uint32_t id;
        uint64_t random;
    } workers[WORKERS];
};

static void add(uint64_t *counter, uint64_t amount)
{
    __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED);
}

static uint64_t short_time(struct worker *self)
{
    return random_below(&self->random, 200 * MICROSECOND);
}

static void use(struct worker *self, struct guarded *guarded)
{
    add(&self->shared->overlaps, __atomic_fetch_add(&guarded->users, 1, __ATOMIC_SEQ_CST) != 0);
    if (random_below(&self->random, 4) == 0)
        sys_sleep(short_time(self));
    __atomic_sub_fetch(&guarded->users, 1, __ATOMIC_SEQ_CST);
}

static void use_mutex(struct worker *self, struct guarded *mutex)
{
    if (!compare_and_swap(mutex->word, MUTEX_FREE, MUTEX_HELD))
        while (__atomic_exchange_n(&mutex->word, MUTEX_WANTED, __ATOMIC_ACQUIRE) != MUTEX_FREE)
            sys_futex_wait(&mutex->word, FUTEX_PRIVATE, MUTEX_WANTED, FOREVER);
    use(self, mutex);
    if (__atomic_exchange_n(&mutex->word, MUTEX_FREE, __ATOMIC_RELEASE) == MUTEX_WANTED)
        sys_futex_wake(&mutex->word, FUTEX_PRIVATE, 1);
}

static bool take(struct worker *self, struct guarded *lock)
{
    uint64_t timeout = random_below(&self->random, 2) ? short_time(self) : FOREVER;
    long result = compare_and_swap(lock->word, 0, self->id)
                      ? 0
                      : sys_futex_lock_pi(&lock->word, FUTEX_PRIVATE, timeout);

    add(&self->shared->wrong_results, result && (result != ERROR_TIMEOUT || timeout == FOREVER));
    if (result == 0)
        use(self, lock);
    return result == 0;
}

static void release(struct worker *self, struct guarded *lock)
{
    if (!compare_and_swap(lock->word, self->id, 0))
        add(&self->shared->wrong_results, sys_futex_unlock_pi(&lock->word, FUTEX_PRIVATE) != 0);
}

static void use_locks(struct worker *self, struct shared *shared)
{
    bool nested = random_below(&self->random, 2) && take(self, &shared->outer);

    if (take(self, &shared->inner))
        release(self, &shared->inner);
    if (nested)
        release(self, &shared->outer);
}

static void use_pair(struct worker *self, struct shared *shared)
{
    if (random_below(&self->random, 2)) {
        add(&shared->wakes_taken,
            sys_futex_wait(&shared->from, FUTEX_SHARED, 0, 5 * short_time(self)) == 0);
    } else {
        add(&shared->wakes_given, sys_futex_wake(&shared->to, FUTEX_SHARED, 2));
        sys_futex_requeue(&shared->from, FUTEX_SHARED, 0, &shared->to, 0, 2);
    }
}

/* It ends by blocking for good, so that the test can still look at its priority. */
static void work(void *argument)
{
    struct worker *self = argument;
    struct shared *shared = self->shared;

    while (!load_acquire(self->id))
        sys_sleep(MILLISECOND);
    for (int move = 0; move < MOVES; move++) {
        uint64_t choice = random_below(&self->random, 3);

        if (choice == 0)
            use_mutex(self, &shared->mutex);
        else if (choice == 1)
            use_locks(self, shared);
        else
            use_pair(self, shared);
        add(&shared->moves, 1);
    }
    sys_sleep(FOREVER);
}

static void supervise(struct fixture *fixture, const struct shared *shared)
{
    const uint64_t all = (uint64_t)WORKERS * MOVES;
    uint64_t seen = 0, until = time_after(PATIENCE);

    for (unsigned idle_ticks = 0; test_ok(fixture->t) && seen < all;) {
        thread_sleep(TICK_NS);
        fixture_pause(fixture, until, "the next move");
        if (load_acquire(shared->moves) != seen) {
            seen = load_acquire(shared->moves);
            until = time_after(PATIENCE);
            idle_ticks = 0;
        } else if (process_is_blocked(fixture->process) && ++idle_ticks == IDLE_TICKS_MAX) {
            test_fail(fixture->t,
                      "a wake-up was lost: every thread is blocked after %lu of %lu moves", seen,
                      all);
        }
    }
}

static void stress(struct fixture *fixture)
{
    struct shared *shared = fixture_alloc(fixture, sizeof(*shared));

    if (!shared)
        return;
    for (struct worker *w = shared->workers; w < shared->workers + WORKERS; w++) {
        unsigned priority = PRIORITY_NORMAL + random_below(&fixture->t->random, 4);

        *w = (struct worker){.shared = shared, .random = random_next(&fixture->t->random)};
        w->thread = fixture_start(fixture, work, w, priority, ANY_CPU);
        if (!w->thread)
            return;
    }
    for (struct worker *w = shared->workers; w < shared->workers + WORKERS; w++)
        store_release(w->id, w->thread->id);
    supervise(fixture, shared);
    if (!test_ok(fixture->t))
        return;
    expect_eq(fixture->t, shared->overlaps, 0, "times that a lock had two owners");
    expect_eq(fixture->t, shared->wrong_results, 0, "wrong results of lock and unlock");
    expect_eq(fixture->t, shared->wakes_taken, shared->wakes_given, "waits that a wake ended");
    expect_eq(fixture->t, shared->outer.word | shared->inner.word, 0, "the free locks' words");
    for (const struct worker *w = shared->workers; w < shared->workers + WORKERS; w++)
        expect_eq(fixture->t, w->thread->priority, w->thread->own_priority, "a thread's priority");
}

FIXTURE_TEST(stress, 430, "futex.stress", "seeded threads fight over futexes, and lose no wake-up");
