/* What the screen says before the first sleep: what will happen, and where the results will be. */
#pragma once

#include "tests/harness/plan.h"

/* Logs "# warning: text", which the briefing's screen then repeats. */
void briefing_warn(const char *format, ...) PRINTF_LIKE(1);

/* Says nothing if no test in `plan` will sleep. Otherwise it leaves time to read. */
void log_briefing(const struct plan *plan);
