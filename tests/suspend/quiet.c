#include "tests/suspend/quiet.h"

#include "tests/suspend/timing.h"

const struct trace_shape pt_off_shape = {.name = "off", .description = "no trace"};

struct quiet_sleep {
    struct watch *watch;
    struct window *window;
};

static void at_probe(const struct probe_point *point, void *context)
{
    struct quiet_sleep *sleep = context;
    uint64_t entered = timing_pause();

    if (point == &probe_sleep_suspended)
        watch_check(sleep->watch, true, SUSPECT_NO_TRACE, &sleep->window->damage);
    if (point == &probe_wake_restored)
        window_check_at_wake(sleep->window, sleep->watch);
    timing_go_on(entered);
}

void quiet_cycle(struct test *t, struct rig *rig, struct window *window)
{
    struct quiet_sleep sleep = {rig->watch, window};

    window_open(window);
    probe_listen(at_probe, &sleep);
    timing_start();
    sleep_or_error(t, sleep_platform());
    probe_listen(NULL, NULL);
    watch_check(rig->watch, true, SUSPECT_NO_TRACE, &window->damage);
    window_close(window, t, rig);
}
