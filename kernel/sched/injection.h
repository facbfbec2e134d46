/* The values of `inject_sched=`. docs/scheduler.md says which test must notice each. */
#pragma once

#include "kernel/options/options.h"

/* In the order of the words in kernel/options/table/cpu.h. */
enum sched_injection {
    INJECT_MUTE_CPU,
    INJECT_LOSE_WAKEUP,
    INJECT_EXTRA_WAIT,
    INJECT_NO_PREEMPT,
    INJECT_EARLY_GRACE,
};

static inline bool sched_injected(enum sched_injection injection)
{
    return __builtin_expect(options.inject_sched & BIT(injection), 0);
}
