/* What every test of a sleep does with the watch, and the line that the host checks it by. */
#pragma once

#include "tests/harness/test.h"
#include "tests/harness/watch.h"

/* One cycle, from before its trace starts until its last check. */
struct window {
    uint64_t start_tsc;
    bool slept;
    bool traced; /* the trace was seen to go on in its buffer after the wake */
    struct damage damage;
    struct damage in_sleep; /* there at wake, before any TraceEn: firmware's */
};

void window_open(struct window *window);

/* Call at probe_wake_restored. */
void window_check_at_wake(struct window *window, struct watch *watch);

/* Sleeps for `sleep=` seconds. If the machine did not, that is an ERROR on `t`. */
void window_sleep(struct window *window, struct test *t);

/* Logs firmware's changes, and the record that the host compares with the emulator's log. */
void window_close(const struct window *window, const struct test *t, const struct watch *watch);
