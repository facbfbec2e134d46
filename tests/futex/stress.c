/*
 * Hazard:   races between waits, wakes, requeues, hand-overs and timeouts on several CPUs.
 * Stimulus: seeded threads of mixed priority fight over a mutex, two nested inheritance locks
 *           taken in ring 3 where they are free, and a pair of futexes with short timeouts.
 * Failure:  two owners at once, a wake-up lost or counted twice, or a priority never given back.
 */
#include "kernel/lib/random.h"
#include "tests/futex/scene.h"

enum { FIGHTERS = 8, MOVES = 400, IDLE_TICKS_MAX = 300 };
enum { MUTEX_FREE, MUTEX_HELD, MUTEX_WANTED };

struct guarded {
    uint32_t word, users;
};

struct arena {
    struct guarded mutex, outer, inner;
    uint32_t from, to;
    uint64_t moves, overlaps, wrong_results, wakes_given, wakes_taken;
    struct fighter {
        struct arena *arena;
        const struct thread *thread; /* for the kernel's eyes only */
        uint32_t id;
        uint64_t random;
    } fighters[FIGHTERS];
};

static void add(uint64_t *counter, uint64_t amount)
{
    __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED);
}

static uint64_t short_time(struct fighter *self)
{
    return random_below(&self->random, 200 * MICROSECOND);
}

static void use(struct fighter *self, struct guarded *guarded)
{
    add(&self->arena->overlaps, __atomic_fetch_add(&guarded->users, 1, __ATOMIC_SEQ_CST) != 0);
    if (random_below(&self->random, 4) == 0)
        sys_sleep(short_time(self));
    __atomic_sub_fetch(&guarded->users, 1, __ATOMIC_SEQ_CST);
}

static void use_mutex(struct fighter *self, struct guarded *mutex)
{
    if (!compare_and_swap(mutex->word, MUTEX_FREE, MUTEX_HELD))
        while (__atomic_exchange_n(&mutex->word, MUTEX_WANTED, __ATOMIC_ACQUIRE) != MUTEX_FREE)
            sys_futex_wait(&mutex->word, FUTEX_PRIVATE, MUTEX_WANTED, FOREVER);
    use(self, mutex);
    if (__atomic_exchange_n(&mutex->word, MUTEX_FREE, __ATOMIC_RELEASE) == MUTEX_WANTED)
        sys_futex_wake(&mutex->word, FUTEX_PRIVATE, 1);
}

static bool take(struct fighter *self, struct guarded *lock)
{
    uint64_t timeout = random_below(&self->random, 2) ? short_time(self) : FOREVER;
    long result = compare_and_swap(lock->word, 0, self->id)
                      ? 0
                      : sys_futex_lock_pi(&lock->word, FUTEX_PRIVATE, timeout);

    add(&self->arena->wrong_results, result && (result != ERROR_TIMEOUT || timeout == FOREVER));
    if (result == 0)
        use(self, lock);
    return result == 0;
}

static void give_up(struct fighter *self, struct guarded *lock)
{
    if (!compare_and_swap(lock->word, self->id, 0))
        add(&self->arena->wrong_results, sys_futex_unlock_pi(&lock->word, FUTEX_PRIVATE) != 0);
}

static void use_locks(struct fighter *self, struct arena *arena)
{
    bool nested = random_below(&self->random, 2) && take(self, &arena->outer);

    if (take(self, &arena->inner))
        give_up(self, &arena->inner);
    if (nested)
        give_up(self, &arena->outer);
}

static void use_pair(struct fighter *self, struct arena *arena)
{
    if (random_below(&self->random, 2)) {
        add(&arena->wakes_taken,
            sys_futex_wait(&arena->from, FUTEX_SHARED, 0, 5 * short_time(self)) == 0);
    } else {
        add(&arena->wakes_given, sys_futex_wake(&arena->to, FUTEX_SHARED, 2));
        sys_futex_requeue(&arena->from, FUTEX_SHARED, 0, &arena->to, 0, 2);
    }
}

/* It ends by blocking for good, so that the test can still look at its priority. */
static void fight(void *argument)
{
    struct fighter *self = argument;
    struct arena *arena = self->arena;

    while (!load_acquire(self->id))
        sys_sleep(MILLISECOND);
    for (int move = 0; move < MOVES; move++) {
        uint64_t choice = random_below(&self->random, 3);

        if (choice == 0)
            use_mutex(self, &arena->mutex);
        else if (choice == 1)
            use_locks(self, arena);
        else
            use_pair(self, arena);
        add(&arena->moves, 1);
    }
    sys_sleep(FOREVER);
}

static void watch_fight(struct scene *scene, const struct arena *arena)
{
    const uint64_t all = (uint64_t)FIGHTERS * MOVES;
    uint64_t seen = 0, until = time_after(PATIENCE);

    for (unsigned idle_ticks = 0; test_ok(scene->t) && seen < all;) {
        thread_sleep(TICK_NS);
        scene_pause(scene, until, "the next move");
        if (load_acquire(arena->moves) != seen) {
            seen = load_acquire(arena->moves);
            until = time_after(PATIENCE);
            idle_ticks = 0;
        } else if (process_is_blocked(scene->process) && ++idle_ticks == IDLE_TICKS_MAX) {
            test_fail(scene->t,
                      "a wake-up was lost: every thread is blocked after %lu of %lu moves", seen,
                      all);
        }
    }
}

static void run_fight(struct scene *scene, struct arena *arena)
{
    for (struct fighter *f = arena->fighters; f < arena->fighters + FIGHTERS; f++) {
        unsigned priority = PRIORITY_NORMAL + random_below(&scene->t->random, 4);

        *f = (struct fighter){.arena = arena, .random = random_next(&scene->t->random)};
        f->thread = scene_start(scene, fight, f, priority, ANY_CPU);
        if (!f->thread)
            return;
    }
    for (struct fighter *f = arena->fighters; f < arena->fighters + FIGHTERS; f++)
        store_release(f->id, f->thread->id);
    watch_fight(scene, arena);
    expect_value(scene, arena->overlaps, 0, "times that a lock had two owners");
    expect_value(scene, arena->wrong_results, 0, "wrong results of lock and unlock");
    expect_value(scene, arena->wakes_taken, arena->wakes_given, "waits that a wake ended");
    expect_value(scene, arena->outer.word | arena->inner.word, 0, "the free locks' words");
    for (const struct fighter *f = arena->fighters; f < arena->fighters + FIGHTERS; f++)
        expect_value(scene, f->thread->priority, f->thread->own_priority, "a thread's priority");
}

static void stress(struct test *t)
{
    struct scene scene;

    if (!scene_open(&scene, t))
        return;

    struct arena *arena = scene_alloc(&scene, sizeof(*arena));

    if (arena)
        run_fight(&scene, arena);
    scene_close(&scene);
}

TEST(stress, 430, "futex.stress", "seeded threads fight over futexes, and lose no wake-up");
