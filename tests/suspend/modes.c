/*
 * Hazard:   S3 resets the trace MSRs while the driver believes them programmed.
 * Stimulus: trace, sleep in S3 with the event running, and go on tracing and sampling.
 * Failure:  a byte outside the buffer, a register not restored, or a trace that does not go on
 *           exactly where it stopped.
 * A pass says nothing of memory that was not scanned; under emulation, nothing of any silicon.
 */
#include "kernel/options/options.h"
#include "tests/suspend/judge.h"

static void run_mode(struct test *t, const struct trace_mode *mode)
{
    struct rig *rig = rig_create(t, mode);
    struct evidence evidence;

    if (!rig)
        return;
    for (uint64_t cycle = 1; cycle <= options.cycles && t->verdict < VERDICT_ERROR; cycle++) {
        test_context(t, "cycle %lu", cycle);
        cycle_run(t, rig, &evidence);
        log_evidence(rig, &evidence);
        judge_driver(t, rig, &evidence);
    }
    watch_log_coverage(rig->watch);
    test_summary(t,
                 "The %s (%s) wrote no stray byte in %lu sleep%s, and its trace went on where it "
                 "had stopped.",
                 options.without ? "driver with safeguards removed" : "fixed driver",
                 mode->description, options.cycles, options.cycles == 1 ? "" : "s");
    test_pass(t);
    rig_destroy(rig);
}

static void snapshot_single(struct test *t)
{
    run_mode(t, &mode_snapshot_single);
}

static void snapshot_topa(struct test *t)
{
    run_mode(t, &mode_snapshot_topa);
}

static void normal_topa(struct test *t)
{
    run_mode(t, &mode_normal_topa);
}

TEST(snapshot_single, 120, "suspend.snapshot-single",
     "a snapshot trace in a single range goes on across S3",
     .needs = NEED_S3 | NEED_PT | NEED_SINGLE_RANGE, .selection = SELECT_BY_DEFAULT,
     .control = "suspend.control-single", .sleeps = SLEEPS_EACH_CYCLE);
TEST(snapshot_topa, 120, "suspend.snapshot-topa",
     "a snapshot trace through ToPA tables goes on across S3",
     .needs = NEED_S3 | NEED_PT | NEED_TOPA, .selection = SELECT_BY_DEFAULT,
     .control = "suspend.control-topa", .sleeps = SLEEPS_EACH_CYCLE);
TEST(normal_topa, 120, "suspend.normal-topa",
     "a trace with a reader, kept going by PMIs, goes on across S3",
     .needs = NEED_S3 | NEED_PT | NEED_TOPA, .selection = SELECT_BY_DEFAULT,
     .control = "suspend.control-topa", .sleeps = SLEEPS_EACH_CYCLE);
