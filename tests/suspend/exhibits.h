/* Putting a cycle's evidence into the log. */
#pragma once

#include "tests/suspend/cycle.h"

/* What is notable about the wake, and any damage; with `registers`, the registers at each stage. */
void log_evidence(const struct cycle *cycle, bool registers);

/* Sends the host each CPU's trace from both sides of the sleep. */
void export_traces(const struct cycle *cycle);
