/* Going on with a run whose kernel was lost in a hibernation. */
#pragma once

#include "tests/harness/plan.h"

/*
 * False in any other boot. Otherwise the log has long begun, and this cuts `plan` down to the test
 * that reset the machine and those after it; or ends the run, if it cannot tell where it was.
 */
bool lost_image_go_on(struct plan *plan);

/* After an S4 whose image was refused, nothing is left to go on with. Call it once the stick works.
 */
void lost_image_end_s4(void);

/* Logs the verdict, and returns the status to end with: never a pass. */
enum exit_status lost_image_verdict(enum exit_status status);
