/*
 * Hazard:   the mistake that the `wait` event exists to find: a grace period for each item.
 * Stimulus: a table of items is emptied that way, and then with one grace period for all.
 * Failure:  the waits are not one for each item, and one. The times are reported, not judged.
 */
#include "kernel/mm/heap.h"
#include "kernel/sched/rcu.h"
#include "kernel/time/clock.h"
#include "tests/harness/expect.h"
#include "tests/sched/counter.h"

enum { ITEMS = 32, ITEM_SIZE = 64 };

static void *table[ITEMS];

static void *unpublish(size_t index)
{
    void *item = table[index];

    rcu_assign_pointer(table[index], NULL);
    return item;
}

static __attribute__((noinline)) void retire_one_by_one(void)
{
    for (size_t i = 0; i < ITEMS; i++) {
        void *item = unpublish(i);

        rcu_synchronize();
        heap_free(item);
    }
}

static __attribute__((noinline)) void retire_in_a_batch(void)
{
    void *items[ITEMS];

    for (size_t i = 0; i < ITEMS; i++)
        items[i] = unpublish(i);
    rcu_synchronize();
    for (size_t i = 0; i < ITEMS; i++)
        heap_free(items[i]);
}

/* Returns the microseconds waited. */
static uint64_t measure(struct test *t, const char *what, void (*retire)(void), uint64_t expected)
{
    struct counter waits;

    for (size_t i = 0; i < ITEMS; i++)
        rcu_assign_pointer(table[i], heap_alloc(ITEM_SIZE));
    counter_start(&waits, "wait", SOFTWARE_PER_THREAD, 0);
    retire();
    expect_eq(t, counter_stop(&waits), expected, "%s", what);
    return waits.waited_ns / MICROSECOND;
}

static void batching(struct test *t)
{
    uint64_t singly = measure(t, "waits to retire them one by one", retire_one_by_one, ITEMS);
    uint64_t batched = measure(t, "waits to retire them in a batch", retire_in_a_batch, 1);

    test_summary(
        t,
        "Retiring %d items one by one took %d waits and %lu us; in a batch, one wait and %lu us.",
        ITEMS, ITEMS, singly, batched);
    test_pass(t);
}

TEST(batching, 351, "sched.rcu-batching",
     "a grace period for each item against one for all; run it with events=wait");
