/*
 * Hazard:   S3 resets the trace MSRs while the driver believes them programmed. The other CPUs lose
 *           theirs by another path: they go offline, which schedules their events out.
 * Stimulus: trace on every CPU, sleep with the events running, and go on tracing and sampling.
 * Failure:  a byte outside the buffer, a register not restored, or a trace that does not go on
 *           exactly where it stopped.
 * A pass says nothing of memory that was not scanned; under emulation, nothing of any silicon.
 *
 * A checker that cannot see the bug passes everything, so the controls run the bug itself: with no
 * syscore callback, an AUX sample after the wake sets TraceEn with the registers as S3 left them.
 * They pass if the trace is found on page 0 or in the decoy.
 */
#include "kernel/cpu/smp.h"
#include "tests/harness/pt/subject.h"
#include "tests/harness/sleep/totals.h"

static void control_single(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_single), UNFIXED_DRIVER);
}

static void control_topa(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_topa), UNFIXED_DRIVER);
}

static void run_mode(struct test *t, const struct trace_shape *shape)
{
    unsigned cpus = all_tracers();

    sleep_test(t, chosen_state(), TRACE(shape, .cpus = cpus), NULL);
    test_summary(t,
                 "The %s (%s) wrote no stray byte to the %lu KiB that were watched, and its trace "
                 "went on where it "
                 "had stopped, in %lu sleep%s and on %u CPU%s.",
                 options.without ? "driver with safeguards removed" : "fixed driver",
                 shape->description, sleep_totals()->latest_bytes / KIB, options.cycles,
                 options.cycles == 1 ? "" : "s", cpus, cpus == 1 ? "" : "s");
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

/* The same, for a script that needs to know that there were several CPUs. */
static void trace_everywhere(struct test *t, const struct trace_shape *shape)
{
    if (all_tracers() == 1)
        return test_skip(t, cpu_count() == 1 ? "there is only one CPU" : "only one CPU may trace");
    run_mode(t, shape);
}

static void all_snapshot(struct test *t)
{
    trace_everywhere(t, &snapshot_topa);
}

static void all_normal(struct test *t)
{
    trace_everywhere(t, &normal_topa);
}

TEST(control_single, 110, "suspend.control-single",
     "the unfixed driver, with single-range output, must be caught writing to page 0",
     .needs = NEED_SLEEP | NEED_PT | NEED_SINGLE_RANGE, .selection = SELECT_BY_DEFAULT,
     .sleeps = SLEEPS_ONCE);
TEST(control_topa, 110, "suspend.control-topa",
     "the unfixed driver, with ToPA output, must be caught taking page 0 for a table",
     .needs = NEED_SLEEP | NEED_PT | NEED_TOPA, .selection = SELECT_BY_DEFAULT,
     .sleeps = SLEEPS_ONCE);
TEST(in_single_range, 120, "suspend.snapshot-single",
     "a snapshot trace in a single range goes on across S3",
     .needs = NEED_SLEEP | NEED_PT | NEED_SINGLE_RANGE, .selection = SELECT_BY_DEFAULT,
     .control = "suspend.control-single", .sleeps = SLEEPS_EACH_CYCLE);
TEST(in_topa_ring, 120, "suspend.snapshot-topa",
     "a snapshot trace through ToPA tables goes on across S3", TOPA_ACROSS_SLEEP,
     .selection = SELECT_BY_DEFAULT);
TEST(with_reader, 120, "suspend.normal-topa",
     "a trace with a reader, kept going by PMIs, goes on across S3", TOPA_ACROSS_SLEEP,
     .selection = SELECT_BY_DEFAULT);
TEST(all_snapshot, 130, "suspend.all-cpus-snapshot",
     "a snapshot trace on every CPU goes on across S3", TOPA_ACROSS_SLEEP);
TEST(all_normal, 130, "suspend.all-cpus-normal",
     "a trace with a reader on every CPU goes on across S3", TOPA_ACROSS_SLEEP);
