/* What the states in which nothing loses power have in common. */
#pragma once

#include "tests/harness/sleep/engine.h"

/* Suspends to idle round `wait`. It is a FAIL if a syscore callback runs. */
void idle_with(struct cycle *cycle, void (*wait)(void *context), void *context);

/* A subject runs all through the idle time, so it takes the steps of a sleep when that is over. */
void idle_at_probe(struct cycle *cycle, const struct probe_point *point);

extern const struct sleep_state *const state_deep_idle;

/* The C-states whose counters moved in every cycle of the latest test, such as "core-C6". */
const char *deep_idle_states(void);
