#include "tests/harness/briefing.h"

#include "kernel/log/console.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/record/recorder.h"
#include "kernel/time/clock.h"
#include "kernel/time/watchdog.h"
#include "tests/harness/needs.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE };

struct estimate {
    uint64_t sleeps, seconds;
};

/* Jitter adds half of awake= on average. */
static struct estimate estimate_soak(void)
{
    uint64_t half_seconds = 2 * options.sleep + (options.jitter ? 3 : 2) * options.awake;
    uint64_t sleeps = last_soak_cycle() + 1 - MIN(options.first, last_soak_cycle() + 1);

    if (options.duration)
        sleeps = MIN(sleeps, (2 * options.duration + half_seconds - 1) / half_seconds);
    return (struct estimate){sleeps, sleeps * half_seconds / 2};
}

static struct estimate estimate_test(const struct test_case *test)
{
    uint64_t sleeps = MAX(test->sleeps_per_cycle, 1U);

    if (test->sleeps == SLEEPS_NEVER || unmet_need(test->needs))
        return (struct estimate){0};
    if (test->sleeps == SLEEPS_IN_A_SOAK)
        return estimate_soak();
    if (test->sleeps == SLEEPS_EACH_CYCLE)
        sleeps *= options.cycles;
    return (struct estimate){sleeps, sleeps * (options.sleep + options.awake)};
}

static void add_duration(struct text *text, uint64_t seconds)
{
    if (seconds < UINT64_C(2) * MINUTE)
        text_add(text, "%lu s", seconds);
    else if (seconds < HOUR)
        text_add(text, "%lu min", (seconds + MINUTE / 2) / MINUTE);
    else
        text_add(text, "%lu h %lu min", seconds / HOUR, seconds % HOUR / MINUTE);
}

static void log_where_results_go(void)
{
    bool serial = console_survives_sleep();

    log_note("the screen goes dark at the first sleep, and stays dark; do not switch off");
    if (serial)
        log_note("the results go to the serial port%s", recorder_run() ? "" : ", and nowhere else");
    if (recorder_run() && options.end == END_HALT)
        log_note("at the end, press reset: the loader then saves the results on the stick");
    else if (recorder_run())
        log_note("at the end the machine restarts, shows the verdict, and saves it on the stick");
    if (recorder_run())
        log_note("if it hangs, press reset: that keeps the log, and switching off loses it");
    else if (!serial)
        log_note("warning: NO SERIAL PORT WAS FOUND and no record is kept, so no result can be "
                 "shown after a sleep; boot ptwake.efi under UEFI, with record=on");
}

/* The wait is twice awake=, so a run that sets awake=0 to be quick does not wait at all. */
static void leave_time_to_read(void)
{
    for (uint64_t second = 0; second < 2 * options.awake; second++) {
        watchdog_feed();
        clock_delay(SECOND);
    }
}

void log_briefing(const struct plan *plan)
{
    /* The first sleep follows the time to read, in place of the time awake. */
    struct estimate all = {.seconds = options.awake};
    struct text duration = TEXT(32);

    for (size_t i = 0; i < plan->count; i++) {
        struct estimate test = estimate_test(plan->tests[i].definition);

        all.sleeps += test.sleeps;
        all.seconds += test.seconds;
    }
    if (!all.sleeps)
        return;
    add_duration(&duration, all.seconds);
    log_note("estimate: %lu sleep%s of %lu s, about %s in all", all.sleeps,
             all.sleeps == 1 ? "" : "s", options.sleep, duration.data);
    log_where_results_go();
    leave_time_to_read();
}
