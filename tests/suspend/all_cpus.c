/*
 * Hazard:   the other CPUs lose their trace MSRs too, by another path: they go offline, which
 *           schedules their events out, and are started again by firmware and then by the kernel.
 * Stimulus: a trace on every CPU, each into its own buffer, across S3.
 * Failure:  as in modes.c, on any of them.
 */
#include "kernel/cpu/smp.h"
#include "tests/harness/pt/subject.h"

static void trace_everywhere(struct test *t, const struct trace_shape *shape)
{
    unsigned tracers = all_tracers();

    if (tracers == 1)
        return test_skip(t, "there is only one CPU");
    sleep_test(t, chosen_state(), TRACE(shape, .cpus = tracers), NULL);
    test_summary(t, "The traces of %u of %u CPUs (%s) all went on after the sleep.", tracers,
                 cpu_count(), shape->description);
}

static void all_snapshot(struct test *t)
{
    trace_everywhere(t, &snapshot_topa);
}

static void all_normal(struct test *t)
{
    trace_everywhere(t, &normal_topa);
}

TEST(all_snapshot, 130, "suspend.all-cpus-snapshot",
     "a snapshot trace on every CPU goes on across S3", TOPA_ACROSS_S3);
TEST(all_normal, 130, "suspend.all-cpus-normal",
     "a trace with a reader on every CPU goes on across S3", TOPA_ACROSS_S3);
