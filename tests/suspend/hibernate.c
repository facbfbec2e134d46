/*
 * Hazard:   a hibernation image is made between the suspend and resume callbacks, and that one
 *           sleep ends twice: with the trace MSRs as they were, and after a boot that lost them.
 * Stimulus: make an image; then a warm reset, from which the boot path restores it.
 * Failure:  a trace that runs while its buffer is copied; or as in modes.c, at either end.
 * The image stays in RAM and firmware is told nothing: a pass says nothing of ACPI S4.
 */
#include "tests/harness/pt/subject.h"

static void hibernate(struct test *t)
{
    sleep_test(t, &state_hibernation, TRACE(&snapshot_topa), NULL);
    test_summary(t, "The trace went on after an image was made, and again when a new boot had "
                    "restored it from RAM. Software put the trace registers to their reset values, "
                    "since a warm reset keeps most of them. That is not ACPI S4.");
}

/* Late, since a kernel that is lost takes all that it knew of earlier tests with it. */
TEST(hibernate, 998, "suspend.hibernate",
     "the trace goes on after an image is made, and after a reboot restores it; not ACPI S4",
     .needs = NEED_PT | NEED_TOPA, .control = "suspend.control-soft-reset", .resets = true);
