/* A software event that a test listens to, with what its samples said. */
#pragma once

#include "kernel/perf/software.h"

struct counter {
    struct event event;
    uint64_t samples;
    struct event_sample last;
    uint64_t waits_timed, waited_ns;
};

/* `scope` is SOFTWARE_PER_THREAD or SOFTWARE_PER_CPU. Stop it from the same thread, or CPU. */
void counter_start(struct counter *counter, const char *name, unsigned scope, uint64_t period);
uint64_t counter_stop(struct counter *counter);

/* Whether its last sample lies in that function. */
bool counter_sampled_in(const struct counter *counter, uintptr_t function);
