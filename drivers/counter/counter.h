/*
 * The event source "cycles": one general-purpose counter on each CPU, which counts unhalted core
 * cycles and raises an NMI at each `sample_period`. The event's `sampled` runs in that NMI.
 *
 * Its `config` is PERFEVTSEL_OS, PERFEVTSEL_USR or both. Each start takes a counter that nobody
 * else has programmed, and changes only that counter's bit of IA32_PERF_GLOBAL_CTRL.
 */
#pragma once

#include "drivers/counter/registers.h"

/* A write to a counter extends bit 31, so a longer period cannot be loaded. */
enum { COUNTER_PERIOD_MIN = 100, COUNTER_PERIOD_MAX = INT32_MAX };

/* It reads only CPUID. Call it before pt_init(), whose NMI handler must run after this one's. */
void counter_init(void);

/* NULL, or why there is no counter. */
const char *counter_unavailable(void);

/* How many general-purpose counters the calling CPU has, of those that IA32_PMC() reaches. */
enum { COUNTERS_MAX = 8 };
unsigned counter_count(void);

bool counter_has_ds_area(void);
