/*
 * Hazard:   trace stores bypass paging, so a wrong address corrupts memory with no fault.
 * Stimulus: trace known walks into single ranges, across their ends and round them.
 * Failure:  a byte outside the stretch that the MSRs name, or a stretch that is not the walk.
 */
#include "tests/pt/traced_walk.h"

enum { SMALLEST_RANGE = 128 };

static void from_offset(struct check *c)
{
    struct output output;

    if (!output_single(c, &output, PAGE_SIZE))
        return;
    for (uint64_t steps = 0; steps < 40; steps += 13) {
        uint64_t from = steps * c->traits.offset_step % PAGE_SIZE;

        check_case(c, "from offset %lu", from);
        expect_walk(c, &(struct traced_walk){.output = &output, .from = from});
    }
}

static void wrap(struct check *c)
{
    struct output output;

    if (output_single(c, &output, PAGE_SIZE) &&
        expect_walk(c,
                    &(struct traced_walk){.output = &output, .from = PAGE_SIZE - SMALLEST_RANGE})) {
        export_capture(c, NULL, 0);
        expect_one_lap(c, &output);
    }
}

/* Such a ring may hold no PSB, so only where the bytes went can be judged. */
static void small_sizes(struct check *c)
{
    struct output output;

    for (uint64_t size = SMALLEST_RANGE; size < PAGE_SIZE; size *= 2) {
        check_case(c, "a range of %lu bytes", size);
        if (!output_single(c, &output, size) ||
            !capture_walk(c, &(struct traced_walk){.output = &output, .steps = size, .laps = true}))
            return;
        if (guarded_count_written(c->capture.bytes, size) < size)
            check_fail(c, "part of it was never written");
    }
}

static void large_sizes(struct check *c)
{
    struct output output;
    bool any_right = false;

    for (uint64_t size = 2 * PAGE_SIZE; size <= 2 * MIB; size *= 4) {
        struct traced_walk traced = {.output = &output, .from = size - SMALLEST_RANGE};

        check_case(c, "a range of %lu KiB", size / KIB);
        if (!output_single(c, &output, size) || !capture_walk(c, &traced))
            return;

        enum verdict verdict = judge_walk(c, &traced);

        any_right |= verdict == VERDICT_PASS;
        if (!check_judged_unless(c, verdict, ERRATUM_TGL052))
            return;
    }
    if (!any_right)
        check_skip(c, erratum_name(ERRATUM_TGL052));
}

static void lapped(struct check *c)
{
    struct output output;

    if (output_single(c, &output, PAGE_SIZE) &&
        expect_walk(c, &(struct traced_walk){.output = &output, .steps = PAGE_SIZE, .laps = true}))
        export_capture(c, NULL, 0);
}

static void high(struct check *c)
{
    struct output output;

    c->memory.lowest = 4 * GIB;
    if (output_single(c, &output, PAGE_SIZE))
        expect_one_lap(c, &output);
}

PT_TEST(from_offset, 240, "pt.single-offset",
        "a single range is written from a given multiple of the offset's step on",
        HAS_SINGLE_RANGE);
PT_TEST(wrap, 240, "pt.single-wrap", "a single range wraps with no byte lost", HAS_SINGLE_RANGE);
PT_TEST(small_sizes, 240, "pt.single-small", "ranges of 128 bytes to 2 KiB hold the trace in",
        HAS_SINGLE_RANGE);
PT_TEST(large_sizes, 240, "pt.single-large", "ranges of 8 KiB to 2 MiB wrap at their size",
        HAS_SINGLE_RANGE);
PT_TEST(lapped, 240, "pt.single-lapped", "after several laps, the range holds the newest trace",
        HAS_SINGLE_RANGE);
PT_TEST(high, 240, "pt.single-above-4g", "a single range works above 4 GiB", HAS_SINGLE_RANGE);
