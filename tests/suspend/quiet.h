/* Forwards to the engine, until tests/futex/power.c calls sleep_test() itself. */
#pragma once

#include "tests/harness/sleep/engine.h"

struct rig;
struct window {
    char unused;
};

#define rig_create(t, cpus) ((struct rig *)(t))
#define rig_destroy(rig) (void)(rig)
#define quiet_cycle(t, rig, window) \
    ((void)(window), sleep_test(t, chosen_state(), NULL, &(struct scenario){.last_cycle = 1}))
