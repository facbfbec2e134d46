/*
 * Hazard:   a checker that cannot see the bug passes everything.
 * Stimulus: the bug itself. A snapshot trace goes through S3 with no syscore callback, and an AUX
 *           sample after the wake sets TraceEn with the output registers as S3 left them.
 * Pass:     the memory checker found the trace on page 0 or in the decoy.
 */
#include "kernel/options/options.h"
#include "tests/suspend/judge.h"

static void summarize(struct test *t, const struct rig *rig, const struct evidence *evidence)
{
    const struct damage_list *stray = &evidence->window.damage.by_trace;
    struct text where = TEXT(TEST_TEXT_MAX);
    const char *what = "wrote its trace outside its buffer";

    if (stray->zones & BIT(ZONE_PAGE_ZERO))
        what = "overwrote physical page 0";
    else if (!evidence->at_misdirection.base)
        what = "took physical page 0 for its table and wrote where that pointed";
    text_add_damage(&where, stray);
    test_summary(t, "The unfixed driver (%s) %s after the sleep, and was caught: %s.",
                 rig->mode->description, what, where.data);
}

static void run_control(struct test *t, const struct trace_mode *mode)
{
    struct rig *rig = rig_create(t, mode);
    uint64_t removed = options.without;
    struct evidence evidence;

    if (!rig)
        return;
    options.without |= BIT(SAFEGUARD_SYSCORE);
    cycle_run(t, rig, &evidence);
    options.without = removed;

    log_evidence(rig, &evidence);
    judge_control(t, &evidence);
    summarize(t, rig, &evidence);
    test_pass(t);
    rig_destroy(rig);
}

static void control_single(struct test *t)
{
    run_control(t, &mode_snapshot_single);
}

static void control_topa(struct test *t)
{
    run_control(t, &mode_snapshot_topa);
}

TEST(control_single, 110, "suspend.control-single",
     "the unfixed driver, with single-range output, must be caught writing to page 0",
     .needs = NEED_S3 | NEED_PT | NEED_SINGLE_RANGE, .selection = SELECT_BY_DEFAULT,
     .sleeps = SLEEPS_ONCE);
TEST(control_topa, 110, "suspend.control-topa",
     "the unfixed driver, with ToPA output, must be caught taking page 0 for a table",
     .needs = NEED_S3 | NEED_PT | NEED_TOPA, .selection = SELECT_BY_DEFAULT, .sleeps = SLEEPS_ONCE);
