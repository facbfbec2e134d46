/* What a run's verdict covers, and what it does not. */
#pragma once

#include "tests/harness/plan.h"

/* Logs the scope as data and as a sentence, and then the worst findings. */
void log_scope(const struct plan *plan);
