/* With timings=summary, a driver logs its routine steps only in the first few sleeps of a run. */
#pragma once

#include "kernel/options/options.h"
#include "kernel/power/sleep.h"

static inline bool sleep_is_logged(void)
{
    enum { SLEEPS_ALWAYS_LOGGED = 3 };

    return options.timings == TIMINGS_ALL || sleep_count() <= SLEEPS_ALWAYS_LOGGED;
}
