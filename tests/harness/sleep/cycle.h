/* The parts of the engine, for engine.c. */
#pragma once

#include "tests/harness/sleep/engine.h"

/* Calls an optional hook of a scenario or a state. */
#define HOOK(owner, hook, ...) ((owner)->hook ? (owner)->hook(__VA_ARGS__) : (void)0)

/* Takes the subject through one sleep, and fills in the record. It judges nothing. */
void cycle_run(struct cycle *cycle);

/* Logs firmware's changes, and the `window:` lines that the host holds against the emulator's. */
void cycle_log_record(const struct cycle *cycle);

/* Logs the bytes that changed while the machine was awake. */
void cycle_log_damage(const struct cycle *cycle);
