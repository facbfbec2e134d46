/* What the parts of the engine know of each other. */
#pragma once

#include "tests/harness/sleep/engine.h"

/* Calls an optional hook of a scenario or a state. */
#define HOOK(owner, hook, ...) ((owner)->hook ? (owner)->hook(__VA_ARGS__) : (void)0)

extern struct subject no_subject;
extern const struct scenario no_scenario;

/* Takes the subject through one sleep, and fills in the record. It judges nothing. */
void cycle_run(struct cycle *cycle);

/*
 * Finds out who changed memory, with another cycle if that is in doubt. What the machine does by
 * itself is a finding, and the rest is left in the record as stray or unexplained.
 */
void cycle_explain_changes(struct cycle *cycle);

/* Logs the bytes of what is left, and gives an ERROR for what is unexplained. */
void cycle_judge_changes(const struct cycle *cycle);

/* Logs the `window:` lines, which the host holds against the emulator's log. */
void cycle_log_window(const struct cycle *cycle);

void totals_add_state(const struct sleep_state *state);
void totals_add_cycle(const struct cycle *cycle);
