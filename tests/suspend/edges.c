/*
 * Hazard:   a position is a table, an index and an offset, and each rolls over somewhere; and the
 *           filters are registers that S3 resets too.
 * Stimulus: sleep with the position at each edge. A trace cannot be made to end at a chosen byte,
 *           so once suspend has stopped it, the test moves the output registers there.
 *           The offset moves in steps on most CPUs, so a region's last place is one step short.
 * Failure:  as in modes.c, or a filter register that did not come back.
 */
#include "kernel/cpu/msr.h"
#include "tests/harness/expect.h"
#include "tests/harness/pt/subject.h"

/* The trace is to sleep at `end`, or at the last place before it. */
struct edge {
    uint64_t end;
    bool before;
    bool on_end_entry; /* `end` ends a table, and the registers still select its END entry */
    uint64_t step;
};

static uint64_t position_of(const struct cycle *cycle)
{
    const struct edge *edge = cycle->context;

    return (edge->end - (edge->before ? edge->step : 0)) % aux_size(&boot_tracer(cycle)->aux);
}

static void move_to_edge(struct cycle *cycle, const struct probe_point *point)
{
    struct edge *edge = cycle->context;

    edge->step = boot_tracer(cycle)->traits.offset_step;
    if (point != &probe_pt_stopped)
        return;
    registers_move_to(&boot_tracer(cycle)->ring,
                      edge->on_end_entry ? edge->end - edge->step : position_of(cycle));
    if (edge->on_end_entry)
        msr_write(IA32_RTIT_OUTPUT_MASK_PTRS,
                  rtit_topa_pointers(rtit_topa_index(registers_read().mask_ptrs) + 1, 0));
}

static void expect_at_edge(struct cycle *cycle)
{
    uint64_t position = boot_tracer(cycle)->evidence.sleep_position;

    if (test_ok(cycle->t) && !cycle->repeat && position != position_of(cycle))
        test_error(cycle->t, "the trace slept at offset %#lx, and not at the edge, %#lx", position,
                   position_of(cycle));
}

static void sleep_at(struct test *t, struct edge *edge)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_topa, .cuts_stream = true),
               &(struct scenario){edge, .at_probe = move_to_edge, .judge = expect_at_edge});
}

static void sleep_before_end(struct test *t, size_t regions, const char *what)
{
    struct edge edge = {regions * snapshot_topa.region_size, .before = true};

    /* With single-entry ToPA a snapshot buffer is one region, whose only edge is the ring's end. */
    if (regions < snapshot_topa.region_count && !pt_read_caps().topa_multiple_entries)
        return test_skip(t, "the CPU's ToPA tables hold a single entry");
    sleep_at(t, &edge);
    test_summary(t,
                 "The trace went on from %lu byte%s before the end of %s, the last place that this "
                 "CPU's output offset can hold.",
                 edge.step, edge.step == 1 ? "" : "s", what);
}

static void region_end(struct test *t)
{
    sleep_before_end(t, 1, "a region");
}

static void table_end(struct test *t)
{
    sleep_before_end(t, snapshot_topa.regions_per_table, "a table's last entry");
}

static void ring_end(struct test *t)
{
    sleep_before_end(t, snapshot_topa.region_count, "the ring");
}

static void just_wrapped(struct test *t)
{
    sleep_at(t, &(struct edge){0});
}

/* When a table's last region has just filled, a CPU need not have followed the END after it yet. */
static void end_entry(struct test *t)
{
    if (!pt_read_caps().topa_multiple_entries)
        return test_skip(t, "the CPU's ToPA tables hold a single entry");
    sleep_at(t, &(struct edge){snapshot_topa.regions_per_table * snapshot_topa.region_size,
                               .on_end_entry = true});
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
     "the address and CR3 filters come back with the output registers", TOPA_ACROSS_SLEEP);
TEST(region_end, 160, "suspend.edge-region-end", "a trace resumes at the last place in a region",
     TOPA_ACROSS_SLEEP);
TEST(table_end, 160, "suspend.edge-table-end",
     "a trace resumes at the last place in a table's last entry", TOPA_ACROSS_SLEEP);
TEST(end_entry, 160, "suspend.edge-end-entry",
     "a trace that stopped on an END entry resumes in the next table", TOPA_ACROSS_SLEEP);
TEST(ring_end, 160, "suspend.edge-ring-end",
     "a trace resumes at the last place in the ring, and wraps", TOPA_ACROSS_SLEEP);
TEST(just_wrapped, 160, "suspend.edge-wrapped", "a trace that had just wrapped resumes at offset 0",
     TOPA_ACROSS_SLEEP);
