/*
 * Hazard:   a checker that cannot see the bug passes everything.
 * Stimulus: the bug itself. A snapshot trace goes through S3 with no syscore callback, and an AUX
 *           sample after the wake sets TraceEn with the output registers as S3 left them.
 * Pass:     the memory checker found the trace on page 0 or in the decoy.
 */
#include "tests/harness/pt/subject.h"

static void control_single(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_single), UNFIXED_DRIVER);
}

static void control_topa(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_topa), UNFIXED_DRIVER);
}

TEST(control_single, 110, "suspend.control-single",
     "the unfixed driver, with single-range output, must be caught writing to page 0",
     .needs = NEED_S3 | NEED_PT | NEED_SINGLE_RANGE, .selection = SELECT_BY_DEFAULT,
     .sleeps = SLEEPS_ONCE);
TEST(control_topa, 110, "suspend.control-topa",
     "the unfixed driver, with ToPA output, must be caught taking page 0 for a table",
     .needs = NEED_S3 | NEED_PT | NEED_TOPA, .selection = SELECT_BY_DEFAULT, .sleeps = SLEEPS_ONCE);
