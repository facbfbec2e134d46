/* How long each phase and callback of a cycle took, and how often it waited. */
#pragma once

#include "tests/harness/sleep/engine.h"

/* Call just before the sleep. */
void timing_start(void);

/* Call these round the test's own work. On the boot CPU, that is then not counted against a phase.
 */
uint64_t timing_pause(void);
void timing_go_on(uint64_t paused);

/* Logs the times of a cycle in which the machine slept, with the test's verdict so far. */
void timing_log(const struct cycle *cycle);
