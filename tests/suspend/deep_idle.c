/*
 * Hazard:   a core is switched off in C6 and deeper, and must put its trace registers back by
 *           itself. No syscore callback runs in suspend-to-idle, so nothing else would.
 * Stimulus: every CPU traces, and waits in MWAIT at the deepest state that it offers.
 * Failure:  a trace was stopped or its registers changed, or as in modes.c.
 */
#include "tests/harness/expect.h"
#include "tests/harness/pt/subject.h"
#include "tests/harness/pt/witness.h"
#include "tests/harness/sleep/idle.h"

/* Before anything sets TraceEn again, which would hide the loss. */
static void expect_kept(struct cycle *cycle, struct tracer *tracer)
{
    const struct evidence *evidence = &tracer->evidence;

    if (!expect_hex(cycle->t, registers_read().ctl, evidence->running.ctl,
                    "cpu %u: IA32_RTIT_CTL after deep idle", tracer->cpu))
        witness_stop(tracer);
}

static void at_probe(struct cycle *cycle, const struct probe_point *point)
{
    if (point == &probe_idle_left)
        on_each_tracer(cycle, expect_kept);
}

static void deep_idle(struct test *t)
{
    sleep_test(t, state_deep_idle, TRACE(&snapshot_topa, .cpus = all_tracers()),
               &(struct scenario){.at_probe = at_probe});
    t->context[0] = '\0';
    if (test_ok(t) && !*deep_idle_states())
        test_skip(t, "no residency counter moved in every cycle, so no state deeper than C1 is "
                     "known to have been reached");
    test_summary(t, "The trace went on through deep idle, which reached %s. That is not S3.",
                 deep_idle_states());
}

TEST(deep_idle, 171, "suspend.deep-idle", "the trace goes on through the deepest C-states; no S3",
     .needs = NEED_PT | NEED_TOPA, .control = "suspend.control-soft-reset",
     .selection = SELECT_BY_NAME, .sleeps = SLEEPS_EACH_CYCLE);
