/* The values of `inject_sched=`. docs/scheduler.md says which test must notice each. */
#pragma once

#include "kernel/options/options.h"

/* In the order of the words in kernel/options/table.h. */
enum sched_injection {
    INJECT_MUTE_CPU,
    INJECT_LOSE_WAKEUP,
    INJECT_EXTRA_WAIT,
    INJECT_NO_PREEMPT,
    INJECT_EARLY_GRACE,
    INJECT_MISS_EVENT,
    INJECT_EAGER_WAIT,
    INJECT_SWITCH_WAITS,
    INJECT_WAKE_HERD,
    INJECT_KEEP_WAKEUP,
    INJECT_NO_PRIORITY,
    INJECT_NO_PIN,
    INJECT_NO_BALANCE,
    INJECT_EARLY_TIMER,
    INJECT_LOSE_TIMERS,
    INJECT_SLOW_GRACE,
    INJECT_HIDE_SILENCE,
};

static inline bool sched_injected(enum sched_injection injection)
{
    return __builtin_expect((options.inject_sched & BIT(injection)) != 0, 0);
}
