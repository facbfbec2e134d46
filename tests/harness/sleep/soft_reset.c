/*
 * The whole chain of callbacks, with the subject's registers put to their reset values by software.
 * It shows a driver at work, and nothing of what the platform does.
 */
#include "kernel/cpu/saved_state.h"
#include "tests/harness/sleep/engine.h"

static void reset_and_wake(void *context)
{
    struct cycle *cycle = context;

    SUBJECT_STEP(cycle, reset);
    cpu_wake_entry();
}

static bool enter(struct cycle *cycle, struct text *why)
{
    return sleep_in_software(reset_and_wake, cycle, why);
}

const struct sleep_state state_soft_reset = {"soft-reset", "a reset by software",
                                             STATE_REPLACES_REGISTERS, .enter = enter};
