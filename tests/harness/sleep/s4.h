#pragma once

#include "tests/harness/sleep/state.h"

/*
 * Each S4 is a whole boot, in which firmware may write to its flash. So a test stops after the
 * first number of cycles, and once a run has made the second, its remaining tests are skipped.
 */
enum { S4_CYCLES_MAX = 50, S4_SLEEPS_MAX = 200 };

extern const struct sleep_state state_s4;
