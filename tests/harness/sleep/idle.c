/* Suspend-to-idle: threads and devices stop, and the boot CPU halts. No syscore callback runs. */
#include "tests/harness/sleep/idle.h"

#include "kernel/options/options.h"
#include "kernel/power/syscore.h"
#include "kernel/time/clock.h"
#include "kernel/time/watchdog.h"

static bool callback_ran;

static bool note_callback(void)
{
    callback_ran = true;
    return true;
}

void idle_with(struct cycle *cycle, void (*wait)(void *context), void *context)
{
    struct syscore_ops spy = {.name = "spy", .suspend = note_callback};

    callback_ran = false;
    syscore_register(&spy);
    sleep_to_idle(wait, context);
    syscore_unregister(&spy);
    if (callback_ran)
        test_fail(cycle->t, "suspend-to-idle ran a syscore callback");
}

static void halt(void *context)
{
    (void)context;
    for (struct deadline end = deadline_in(options.sleep * SECOND); !deadline_passed(end);) {
        __asm__ volatile("hlt"); /* until the next tick */
        watchdog_feed();
    }
}

static bool enter(struct cycle *cycle, struct text *why)
{
    (void)why;
    idle_with(cycle, halt, NULL);
    return true;
}

void idle_at_probe(struct cycle *cycle, const struct probe_point *point)
{
    (void)cycle;
    if (point != &probe_idle_left)
        return;
    probe(&probe_sleep_quiesced);
    probe(&probe_sleep_suspended);
    probe(&probe_sleep_resumed);
}

const struct sleep_state state_idle = {"idle", "suspend-to-idle", STATE_KEEPS_REGISTERS,
                                       .enter = enter, .at_probe = idle_at_probe};
