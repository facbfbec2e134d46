/*
 * Hazard:   trace stores bypass paging, so a wrong address corrupts memory with no fault.
 * Stimulus: trace known walks into single ranges, across their ends and round them.
 * Failure:  a byte outside the stretch that the MSRs name, or a stretch that is not the walk.
 */
#include "kernel/lib/string.h"
#include "tests/pt/trial.h"

enum { SMALLEST_RANGE = 128, UNWRITTEN_RUN = 16 };

static void from_offset(struct core *c)
{
    struct ring ring;

    if (!ring_single(c, &ring, PAGE_SIZE))
        return;
    for (uint64_t from = 0; from < SMALLEST_RANGE; from += 37) {
        core_doing(c, "from offset %lu", from);
        trial_walk(c, &(struct trial){.ring = &ring, .from = from});
    }
}

static void wrap(struct core *c)
{
    struct ring ring;

    if (ring_single(c, &ring, PAGE_SIZE) &&
        trial_walk(c, &(struct trial){.ring = &ring, .from = PAGE_SIZE - SMALLEST_RANGE})) {
        trial_export(c, NULL, 0);
        trial_go_round(c, &ring);
    }
}

/* Such a ring may hold no PSB, so only where the bytes went can be judged. */
static void small_sizes(struct core *c)
{
    uint8_t marks[UNWRITTEN_RUN];
    struct ring ring;

    memset(marks, GUARD_MARK, sizeof(marks));
    for (uint64_t size = SMALLEST_RANGE; size < PAGE_SIZE; size *= 2) {
        core_doing(c, "a range of %lu bytes", size);
        if (!ring_single(c, &ring, size) ||
            !trial_capture(c, &(struct trial){.ring = &ring, .steps = size, .laps = true}))
            return;
        for (size_t at = 0; at < size; at += sizeof(marks))
            if (memcmp(c->capture.bytes + at, marks, sizeof(marks)) == 0)
                core_fail(c, "part of it was never written");
    }
}

static void large_sizes(struct core *c)
{
    struct ring ring;
    bool any_right = false;

    for (uint64_t size = 2 * PAGE_SIZE; size <= 2 * MIB; size *= 4) {
        struct trial trial = {.ring = &ring, .from = size - SMALLEST_RANGE};

        core_doing(c, "a range of %lu KiB", size / KIB);
        if (!ring_single(c, &ring, size) || !trial_capture(c, &trial))
            return;

        enum verdict verdict = trial_judge(c, &trial);

        any_right |= verdict == VERDICT_PASS;
        if (!core_judged_unless(c, verdict, ERRATUM_TGL052))
            return;
    }
    if (!any_right)
        core_skip(c, erratum_name(ERRATUM_TGL052));
}

static void lapped(struct core *c)
{
    struct ring ring;

    if (ring_single(c, &ring, PAGE_SIZE) &&
        trial_walk(c, &(struct trial){.ring = &ring, .steps = PAGE_SIZE, .laps = true}))
        trial_export(c, NULL, 0);
}

static void high(struct core *c)
{
    struct ring ring;

    c->memory.lowest = 4 * GIB;
    if (ring_single(c, &ring, PAGE_SIZE))
        trial_go_round(c, &ring);
}

PT_TEST(from_offset, 240, "pt.single-offset", "a single range is written from the given offset on",
        HAS_SINGLE_RANGE);
PT_TEST(wrap, 240, "pt.single-wrap", "a single range wraps with no byte lost", HAS_SINGLE_RANGE);
PT_TEST(small_sizes, 240, "pt.single-small", "ranges of 128 bytes to 2 KiB hold the trace in",
        HAS_SINGLE_RANGE);
PT_TEST(large_sizes, 240, "pt.single-large", "ranges of 8 KiB to 2 MiB wrap at their size",
        HAS_SINGLE_RANGE);
PT_TEST(lapped, 240, "pt.single-lapped", "after several laps, the range holds the newest trace",
        HAS_SINGLE_RANGE);
PT_TEST(high, 240, "pt.single-above-4g", "a single range works above 4 GiB", HAS_SINGLE_RANGE);
