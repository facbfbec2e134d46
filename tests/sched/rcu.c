/*
 * Hazard:   a grace period that ends while a reader still reads, or that busy readers put off for
 *           ever.
 * Stimulus: one read that is held for several ticks; and reads with no pause between them, of an
 *           item that is replaced and then spoiled.
 * Failure:  the updater went on too soon, a reader saw a spoiled item, or the updater never ended.
 */
#include "kernel/sched/rcu.h"

#include "tests/sched/crew.h"

enum { HELD_TICKS = 4, UPDATES = 4, READERS_MAX = 3 };

struct item {
    bool spoiled;
};

struct shelf {
    struct crew crew;
    struct item items[UPDATES + 1], *current;
    unsigned readers;
    bool updated, saw_spoiled;
};

static void hold_one_read(void *context)
{
    struct shelf *shelf = context;

    rcu_read_lock();
    store_release(shelf->readers, 1);
    while (!load_acquire(shelf->crew.dismissed))
        cpu_relax();
    rcu_read_unlock();
}

static void synchronize(void *context)
{
    struct shelf *shelf = context;

    rcu_synchronize();
    store_release(shelf->updated, true);
}

static void rcu_grace(struct test *t)
{
    struct shelf shelf = {.crew.t = t};

    if (!have_second_cpu(t) ||
        !crew_add(&shelf.crew, "reader", hold_one_read, &shelf, far_cpu(), ABOVE_TEST))
        return;
    if (!eventually(load_acquire(shelf.readers))) {
        test_error(t, "the reader did not start");
    } else if (crew_add(&shelf.crew, "updater", synchronize, &shelf, 0, ABOVE_TEST)) {
        spin_for_ticks(HELD_TICKS);
        if (load_acquire(shelf.updated))
            test_fail(t, "a grace period ended while CPU %u was still reading", far_cpu());
    }
    crew_dismiss(&shelf.crew);
    test_pass(t);
}

/* Each read spans a tick and ends just after it, so that the next tick falls in the next read. */
static void read_without_pause(void *context)
{
    struct shelf *shelf = context;

    __sync_fetch_and_add(&shelf->readers, 1);
    while (!load_acquire(shelf->crew.dismissed)) {
        rcu_read_lock();
        const struct item *item = rcu_dereference(shelf->current);

        spin_for_ticks(1);
        if (load_acquire(item->spoiled))
            store_release(shelf->saw_spoiled, true);
        rcu_read_unlock();
    }
}

static void update(void *context)
{
    struct shelf *shelf = context;

    for (int i = 0; i < UPDATES; i++) {
        rcu_assign_pointer(shelf->current, &shelf->items[i + 1]);
        rcu_synchronize();
        store_release(shelf->items[i].spoiled, true);
    }
    store_release(shelf->updated, true);
}

static void rcu_readers(struct test *t)
{
    struct shelf shelf = {.crew.t = t, .current = shelf.items};

    for_each_online_cpu (index)
        if (shelf.crew.size < READERS_MAX)
            crew_add(&shelf.crew, "reader", read_without_pause, &shelf, index, BELOW_TEST);
    if (!eventually(load_acquire(shelf.readers) == shelf.crew.size))
        test_error(t, "the readers did not start");
    else if (crew_add(&shelf.crew, "updater", update, &shelf, ANY_CPU, ABOVE_TEST) &&
             !eventually(load_acquire(shelf.updated)))
        test_fail(t, "busy readers kept a grace period from ending");
    crew_dismiss(&shelf.crew);
    if (shelf.saw_spoiled)
        test_fail(t, "a reader saw an item that was spoiled after a grace period");
    test_pass(t);
}

TEST(rcu_grace, 350, "sched.rcu-grace", "a grace period outlasts a read that had begun");
TEST(rcu_readers, 350, "sched.rcu-readers",
     "grace periods end among busy readers, who never see a retired item");
