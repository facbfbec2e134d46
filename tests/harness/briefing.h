/* What the screen says before the first sleep: what will happen, and where the results will be. */
#pragma once

#include "tests/harness/plan.h"

/* Says nothing if no test in `plan` will sleep. Otherwise it leaves time to read. */
void log_briefing(const struct plan *plan);
