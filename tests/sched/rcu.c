/*
 * Hazard:   a grace period that ends while a reader still reads, or that busy readers put off for
 *           ever.
 * Stimulus: one read that is held for several ticks; and reads with no pause between them, of an
 *           item that is replaced and then retired.
 * Failure:  the updater went on too soon, a reader saw a retired item, or the updater never ended.
 */
#include "kernel/sched/rcu.h"

#include "tests/sched/pool.h"

enum { HELD_TICKS = 4, UPDATES = 4, READERS_MAX = 3 };

struct item {
    bool retired;
};

struct shared {
    struct thread_pool pool;
    struct item items[UPDATES + 1], *current;
    unsigned readers;
    bool updated, saw_retired;
};

static void hold_one_read(void *context)
{
    struct shared *shared = context;

    rcu_read_lock();
    store_release(shared->readers, 1);
    while (!load_acquire(shared->pool.stopping))
        cpu_relax();
    rcu_read_unlock();
}

static void synchronize(void *context)
{
    struct shared *shared = context;

    rcu_synchronize();
    store_release(shared->updated, true);
}

static void rcu_grace(struct test *t)
{
    struct shared shared = {.pool.t = t};

    if (!have_second_cpu(t) ||
        !pool_add(&shared.pool, "reader", hold_one_read, &shared, cpu_last_online(), ABOVE_TEST))
        return;
    if (!eventually(load_acquire(shared.readers))) {
        test_error(t, "the reader did not start");
    } else if (pool_add(&shared.pool, "updater", synchronize, &shared, 0, ABOVE_TEST)) {
        spin_for_ticks(HELD_TICKS);
        if (load_acquire(shared.updated))
            test_fail(t, "a grace period ended while CPU %u was still reading", cpu_last_online());
    }
    pool_join(&shared.pool);
    test_pass(t);
}

/* Each read spans a tick and ends just after it, so that the next tick falls in the next read. */
static void read_without_pause(void *context)
{
    struct shared *shared = context;

    __sync_fetch_and_add(&shared->readers, 1);
    while (!load_acquire(shared->pool.stopping)) {
        rcu_read_lock();
        const struct item *item = rcu_dereference(shared->current);

        spin_for_ticks(1);
        if (load_acquire(item->retired))
            store_release(shared->saw_retired, true);
        rcu_read_unlock();
    }
}

static void update(void *context)
{
    struct shared *shared = context;

    for (int i = 0; i < UPDATES; i++) {
        rcu_assign_pointer(shared->current, &shared->items[i + 1]);
        rcu_synchronize();
        store_release(shared->items[i].retired, true);
    }
    store_release(shared->updated, true);
}

static void rcu_readers(struct test *t)
{
    struct shared shared = {.pool.t = t, .current = shared.items};

    for_each_online_cpu (index)
        if (shared.pool.size < READERS_MAX)
            pool_add(&shared.pool, "reader", read_without_pause, &shared, index, BELOW_TEST);
    if (!eventually(load_acquire(shared.readers) == shared.pool.size))
        test_error(t, "the readers did not start");
    else if (pool_add(&shared.pool, "updater", update, &shared, ANY_CPU, ABOVE_TEST) &&
             !eventually(load_acquire(shared.updated)))
        test_fail(t, "busy readers kept a grace period from ending");
    pool_join(&shared.pool);
    if (shared.saw_retired)
        test_fail(t, "a reader saw an item that was retired after a grace period");
    test_pass(t);
}

TEST(rcu_grace, 350, "sched.rcu-grace", "a grace period outlasts a read that had begun");
TEST(rcu_readers, 350, "sched.rcu-readers",
     "grace periods end among busy readers, who never see a retired item");
