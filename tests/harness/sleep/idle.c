/* Suspend-to-idle: threads and devices stop, and the boot CPU halts. No syscore callback runs. */
#include "kernel/options/options.h"
#include "kernel/power/syscore.h"
#include "tests/harness/sleep/engine.h"

static bool callback_ran;

static bool note_callback(void)
{
    callback_ran = true;
    return true;
}

static bool enter(struct cycle *cycle, struct text *why)
{
    struct syscore_ops spy = {.name = "spy", .suspend = note_callback};

    (void)why;
    callback_ran = false;
    syscore_register(&spy);
    sleep_to_idle(options.sleep);
    syscore_unregister(&spy);
    if (callback_ran)
        test_fail(cycle->t, "suspend-to-idle ran a syscore callback");
    return true;
}

/* A subject runs all through the idle time, so it takes the steps of a sleep when that is over. */
static void at_probe(struct cycle *cycle, const struct probe_point *point)
{
    (void)cycle;
    if (point != &probe_idle_left)
        return;
    probe(&probe_sleep_quiesced);
    probe(&probe_sleep_suspended);
    probe(&probe_sleep_resumed);
}

const struct sleep_state state_idle = {"idle", "suspend-to-idle", STATE_KEEPS_REGISTERS,
                                       .enter = enter, .at_probe = at_probe};
