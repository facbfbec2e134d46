/* Carrying the processor's state across a loss of power. */
#pragma once

#include "kernel/lib/base.h"

/*
 * Saves the calling CPU's state and calls `enter`, which is to cut the power. Returns true if the
 * CPU came back through cpu_wake_entry, with its state restored; false if `enter` returned.
 * Interrupts must be off.
 */
bool cpu_sleep(void (*enter)(void *context), void *context);

/* What the latest wake found in an MSR that it then restored. False for any other. */
bool cpu_msr_at_wake(uint32_t msr, uint64_t *value);

/* Where the real-mode trampoline is to jump. Not callable. */
void cpu_wake_entry(void);
