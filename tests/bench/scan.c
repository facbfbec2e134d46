/*
 * The speed of scan=all, beside a loop that only reads the same memory. It gives figures and judges
 * none; it is an ERROR if the checker that it timed misses a changed byte.
 */
#include "kernel/cpu/smp.h"
#include "kernel/log/log.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "kernel/time/watchdog.h"
#include "tests/harness/memory/watch.h"
#include "tests/harness/test.h"

enum { ROUNDS = 9, UNROLLED = 32 };

static struct damage damage;

struct reading {
    const struct watch *watch;
    unsigned shares, shares_taken;
};

/* Each CPU reads an equal share of every span. */
static WITHIN_ONE_PAGE void read_share(void *context)
{
    struct reading *reading = context;
    unsigned share = __atomic_fetch_add(&reading->shares_taken, 1, __ATOMIC_RELAXED);
    uint64_t bits = 0;

    for (size_t i = 0; i < reading->watch->watched_count; i++) {
        struct span span = reading->watch->watched[i].span;
        uint64_t pages = span.size / PAGE_SIZE;
        const uint64_t *word =
            phys_to_virt(span.start + pages * share / reading->shares * PAGE_SIZE);
        const uint64_t *end =
            phys_to_virt(span.start + pages * (share + 1) / reading->shares * PAGE_SIZE);

        for (; word < end; word += UNROLLED)
#pragma GCC unroll UNROLLED
            for (size_t n = 0; n < UNROLLED; n++)
                bits |= word[n];
    }
    __asm__ volatile("" : : "r"(bits));
}

static uint64_t time_read(const struct watch *watch, unsigned cpus)
{
    struct reading reading = {watch, .shares = cpus};
    uint64_t start = clock_now_ns();

    if (cpus > 1)
        smp_call_all(read_share, &reading);
    else
        read_share(&reading);
    watchdog_feed();
    return clock_now_ns() - start;
}

static uint64_t time_check(struct watch *watch)
{
    uint64_t start = clock_now_ns();

    watch_check(watch, true, NULL, NULL, &damage);
    return clock_now_ns() - start;
}

/* With interrupts off the checker keeps to one CPU, as it does on either side of a sleep. */
static void measure(struct watch *watch, unsigned cpus)
{
    uint64_t check_ns = UINT64_MAX, read_ns = UINT64_MAX;

    for (int round = 0; round < ROUNDS; round++) {
        if (cpus == 1)
            irq_disable();

        uint64_t read = time_read(watch, cpus), check = time_check(watch);

        irq_enable();
        read_ns = MIN(read_ns, read);
        check_ns = MIN(check_ns, check);
    }
    log_note("scan: cpus=%u bytes=%lu check_ns=%lu read_ns=%lu", cpus, watch_bytes_now(watch),
             check_ns, read_ns);
}

static bool sees_change_at(struct watch *watch, phys_t address)
{
    *(uint8_t *)phys_to_virt(address) ^= 1;
    damage_clear(&damage);
    time_check(watch);
    return damage.unexplained.zones & BIT(ZONE_FREE);
}

/* The pattern has two words, so one of each is changed: the last two of all. */
static void expect_last_bytes_checked(struct test *t, struct watch *watch)
{
    struct span last = watch->watched[watch->watched_count - 1].span;

    for (phys_t back = 1; back <= 2 * sizeof(uint64_t); back += sizeof(uint64_t))
        if (!sees_change_at(watch, last.start + last.size - back))
            test_error(t, "the checker missed a changed byte at %#lx",
                       last.start + last.size - back);
}

static void scan(struct test *t)
{
    unsigned chosen = options.scan;

    test_step(t, "filling all free RAM");
    options.scan = SCAN_ALL;

    struct watch *watch = watch_create();

    if (watch && watch_complete(watch)) {
        measure(watch, 1);
        if (cpu_online_count() > 1)
            measure(watch, cpu_online_count());
        expect_last_bytes_checked(t, watch);
        test_pass(t);
    } else {
        test_error(t, "memory is too short, or in too many pieces, to watch");
    }
    options.scan = chosen;
    if (watch)
        watch_destroy(watch);
}

TEST(scan, 590, "bench.scan", "the speed of scan=all, beside a loop that only reads",
     .selection = SELECT_BY_SUITE);
