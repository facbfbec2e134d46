/* The CPU's C-states: asking for the deepest with MWAIT, and the counters of time spent in each. */
#pragma once

#include "kernel/lib/base.h"

/* NULL, or why MWAIT cannot ask for a state deeper than C1. */
const char *c_states_unavailable(void);

/* MWAIT's hint for the deepest state that the calling CPU offers. */
uint32_t c_state_deepest_hint(void);

/* Waits there for an interrupt. Interrupts must be off, and are again when it returns. */
void c_state_wait(void);

enum { C_STATE_COUNTERS = 10 };

/* Such as "core-C6" or "package-C10". */
const char *c_state_name(unsigned counter);

/* Of the calling CPU. One that it lacks reads as 0. */
void c_states_read(uint64_t counts[C_STATE_COUNTERS]);
