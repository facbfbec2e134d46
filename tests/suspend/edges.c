/*
 * Hazard:   a position is a table, an index and an offset, and each rolls over somewhere; and the
 *           filters are registers that S3 resets too.
 * Stimulus: sleep with the position at each edge. A trace cannot be made to end at a chosen byte,
 *           so once suspend has stopped it, the test moves the output registers there.
 * Failure:  as in modes.c, or a filter register that did not come back.
 */
#include "kernel/cpu/msr.h"
#include "tests/harness/expect.h"
#include "tests/harness/pt/subject.h"

static void move_to_edge(struct cycle *cycle, const struct probe_point *point)
{
    if (point == &probe_pt_stopped)
        registers_move_to(&boot_tracer(cycle)->ring, *(const uint64_t *)cycle->context);
}

static void sleep_at(struct test *t, uint64_t position)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_topa, .cuts_stream = true),
               &(struct scenario){&position, .at_probe = move_to_edge});
}

/* With single-entry ToPA a snapshot buffer is one region, and its only edge is the ring's end. */
static void sleep_at_inner_edge(struct test *t, uint64_t position)
{
    if (pt_read_caps().topa_multiple_entries)
        sleep_at(t, position);
    else
        test_skip(t, "the CPU's ToPA tables hold a single entry");
}

static void region_end(struct test *t)
{
    sleep_at_inner_edge(t, snapshot_topa.region_size - 1);
}

static void table_end(struct test *t)
{
    sleep_at_inner_edge(t, snapshot_topa.regions_per_table * snapshot_topa.region_size - 1);
}

static void ring_end(struct test *t)
{
    sleep_at(t, snapshot_topa.region_count * snapshot_topa.region_size - 1);
}

static void just_wrapped(struct test *t)
{
    sleep_at(t, 0);
}

static void expect_filters(struct cycle *cycle, const struct probe_point *point)
{
    const struct tracer *tracer = boot_tracer(cycle);

    if (point != &probe_sleep_resumed || tracer->evidence.stage != STAGE_RESUMING)
        return;
    expect_hex(cycle->t, msr_read(IA32_RTIT_CR3_MATCH), tracer->filters.cr3,
               "CR3_MATCH after resume");
    expect_hex(cycle->t, msr_read(IA32_RTIT_ADDR_A(0)), tracer->filters.ranges[0].first,
               "ADDR0_A after resume");
    expect_hex(cycle->t, msr_read(IA32_RTIT_ADDR_B(0)), tracer->filters.ranges[0].last,
               "ADDR0_B after resume");
}

static void filters(struct test *t)
{
    static const struct scenario scenario = {.at_probe = expect_filters};
    struct trace_shape shape = snapshot_topa;
    struct pt_caps caps = pt_read_caps();

    if (!caps.cr3_filter || !caps.address_ranges)
        return test_skip(t, "the CPU has no address and CR3 filters");
    shape.filtered = true;
    sleep_test(t, chosen_state(), TRACE(&shape), &scenario);
}

TEST(filters, 160, "suspend.filters",
     "the address and CR3 filters come back with the output registers", TOPA_ACROSS_S3);
TEST(region_end, 160, "suspend.edge-region-end", "a trace resumes at the last byte of a region",
     TOPA_ACROSS_S3);
TEST(table_end, 160, "suspend.edge-table-end",
     "a trace resumes at the last byte of a table's last entry", TOPA_ACROSS_S3);
TEST(ring_end, 160, "suspend.edge-ring-end",
     "a trace resumes at the last byte of the ring, and wraps", TOPA_ACROSS_S3);
TEST(just_wrapped, 160, "suspend.edge-wrapped", "a trace that had just wrapped resumes at offset 0",
     TOPA_ACROSS_S3);
