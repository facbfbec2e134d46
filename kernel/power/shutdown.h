/* The end of a run. */
#pragma once

#include "kernel/lib/base.h"

enum exit_status {
    STATUS_PASS = 0,
    STATUS_FAIL = 1,
    STATUS_USAGE = 2,
    STATUS_ERROR = 3,
    STATUS_SKIP = 77,
};

/* If `power_off` or `reboot` returns, it has failed. */
struct platform_power_ops {
    void (*prepare_power_off)(void); /* with interrupts on */
    void (*power_off)(void);
    void (*reboot)(void);
    bool (*button_pressed)(void);
};

void shutdown_set_platform(const struct platform_power_ops *ops);

/*
 * Whether the power button has been pressed while awake, which asks for the run to end. Once true
 * it stays so. It may run AML, so call it only between cycles and tests.
 */
bool stop_requested(void);

/* Resets the machine, by the way likeliest to keep RAM. Writes back this CPU's caches first. */
NORETURN void platform_warm_reset(void);

/* Logs the status, runs the shutdown callbacks, stores the verdict, and does what `end=` says. */
NORETURN void end_run(enum exit_status status);
