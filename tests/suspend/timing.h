/* How long each phase and callback of a cycle took, and how often it waited. */
#pragma once

#include "tests/suspend/window.h"

/* Forgets the last cycle's. */
void timing_start(void);

/* Round the witnesses' own work. On the boot CPU, it is not counted against a phase. */
uint64_t timing_pause(void);
void timing_go_on(uint64_t paused);

/* The cycle's record, with `t`'s verdict so far. */
void timing_log(const struct test *t, uint64_t number, const char *mode, unsigned tracers,
                const struct window *window);
