/* One cycle as the memory witness sees it, and the line by which the host checks it. */
#pragma once

#include "kernel/power/sleep.h"
#include "tests/harness/test.h"
#include "tests/suspend/rig.h"

/* From before the cycle's trace starts until its last check. */
struct window {
    uint64_t start_tsc;
    unsigned sleeps_before;
    struct damage damage;
    struct damage in_sleep; /* there at wake, before any TraceEn: firmware's */
};

void window_open(struct window *window);

/* Whether the machine has really been in S3 since. */
bool window_slept(const struct window *window);

/* Call at probe_wake_restored. */
void window_check_at_wake(struct window *window, struct watch *watch);

/* sleep_through() for `sleep=` seconds. If it fails, that is an ERROR on `t`. */
void sleep_or_error(struct test *t, const struct platform_sleep_ops *ops);

/* Logs firmware's changes, and the record that the host compares with the emulator's log. */
void window_close(const struct window *window, const struct test *t, const struct rig *rig);

/* How many resets of the machine the run has announced and come back from. */
extern unsigned announced_resets;
