/*
 * Hazard:   S3 resets the trace MSRs while the driver believes them programmed.
 * Stimulus: trace, sleep in S3 with the event running, and go on tracing and sampling.
 * Failure:  a byte outside the buffer, a register not restored, or a trace that does not go on
 *           exactly where it stopped.
 * A pass says nothing of memory that was not scanned; under emulation, nothing of any silicon.
 */
#include "kernel/options/options.h"
#include "tests/harness/pt/subject.h"

static void run_mode(struct test *t, const struct trace_shape *shape)
{
    sleep_test(t, chosen_state(), TRACE(shape), NULL);
    test_summary(t,
                 "The %s (%s) wrote no stray byte in %lu sleep%s, and its trace went on where it "
                 "had stopped.",
                 options.without ? "driver with safeguards removed" : "fixed driver",
                 shape->description, options.cycles, options.cycles == 1 ? "" : "s");
}

static void in_single_range(struct test *t)
{
    run_mode(t, &snapshot_single);
}

static void in_topa_ring(struct test *t)
{
    run_mode(t, &snapshot_topa);
}

static void with_reader(struct test *t)
{
    run_mode(t, &normal_topa);
}

TEST(in_single_range, 120, "suspend.snapshot-single",
     "a snapshot trace in a single range goes on across S3",
     .needs = NEED_S3 | NEED_PT | NEED_SINGLE_RANGE, .selection = SELECT_BY_DEFAULT,
     .control = "suspend.control-single", .sleeps = SLEEPS_EACH_CYCLE);
TEST(in_topa_ring, 120, "suspend.snapshot-topa",
     "a snapshot trace through ToPA tables goes on across S3", TOPA_ACROSS_S3,
     .selection = SELECT_BY_DEFAULT);
TEST(with_reader, 120, "suspend.normal-topa",
     "a trace with a reader, kept going by PMIs, goes on across S3", TOPA_ACROSS_S3,
     .selection = SELECT_BY_DEFAULT);
