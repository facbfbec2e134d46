/* From the evidence of a cycle's traces to a verdict, and into the log. */
#pragma once

#include "tests/harness/pt/subject.h"

/* Leaves the verdict alone if every witness is satisfied; or, in a control, if it was caught. */
void judge_trace(struct cycle *cycle);

/* Logs what is notable about the wake; with `registers`, the registers at each stage too. */
void log_evidence(const struct cycle *cycle, bool registers);

/* Sends the host each CPU's trace from both sides of the sleep. */
void export_traces(struct cycle *cycle);
