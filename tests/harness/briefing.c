#include "tests/harness/briefing.h"

#include "drivers/acpi/s4.h"
#include "drivers/console/screen.h"
#include "drivers/console/terminal.h"
#include "kernel/lib/string.h"
#include "kernel/log/console.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/record/recorder.h"
#include "kernel/time/clock.h"
#include "kernel/time/watchdog.h"
#include "tests/harness/needs.h"
#include "tests/harness/sleep/s4.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE };
enum { PAGE_MAX = 4096, MANY_POWER_CYCLES = 100 };

/* The log's warnings so far, which the briefing's screen would otherwise hide. */
static char warning_lines[LOG_LINE_MAX];
static struct text warnings = {warning_lines, sizeof(warning_lines), 0};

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

static struct estimate estimate_test(const struct planned_test *planned)
{
    const struct test_case *test = planned->definition;
    uint64_t sleeps = MAX(test->sleeps_per_cycle, 1U);

    if (test->sleeps == SLEEPS_NEVER || unmet_need(planned->needs))
        return (struct estimate){0};
    if (test->sleeps == SLEEPS_IN_A_SOAK)
        return estimate_soak();
    if (test->sleeps == SLEEPS_EACH_CYCLE)
        sleeps *= options.cycles;
    sleeps *= planned->rounds;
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

void briefing_warn(const char *format, ...)
{
    struct text line = TEXT(LOG_LINE_MAX);

    text_add_caller_args(&line, format);
    log_note("warning: %s", line.data);
    text_add(&warnings, HIGHLIGHT "Warning: %s.\n", line.data);
}

/* Logs a line, and adds it to the page as a sentence. */
static PRINTF_LIKE(2) void tell(struct text *page, const char *format, ...)
{
    struct text line = TEXT(LOG_LINE_MAX);

    text_add_caller_args(&line, format);
    log_note("%s", line.data);
    text_add(page, "%c%s.\n", toupper(*line.data), line.data + 1);
}

static void tell_where_results_go(struct text *page)
{
    bool serial = console_survives_sleep();

    if (chosen_state() == &state_s4 && !unmet_need(NEED_SLEEP)) {
        tell(page, "each sleep is S4: the machine switches off, and %s",
             acpi_rtc_wakes_from_s4() ? "its alarm switches it on again"
                                      : "its firmware does not promise to switch it on again");
        tell(page, "if it stays off for a minute, press the power button; if anything else boots, "
                   "put the stick first in the boot order and start again");
        tell(page, "to spare firmware's flash, a test stops after %d cycles, and a run after %d",
             S4_CYCLES_MAX, S4_SLEEPS_MAX);
    }
    if (serial)
        tell(page, "the results go to the serial port%s",
             recorder_run() ? "" : ", and nowhere else");
    if (recorder_saves_on_stick())
        tell(page, "the log is saved on the stick as the run goes: leave the stick in");
    if (recorder_run() && options.end == END_HALT)
        tell(page, "at the end, press reset: the loader then saves the results on the stick");
    else if (recorder_run())
        tell(page, "at the end the machine restarts and shows the verdict");
    if (recorder_run())
        tell(page, "if it hangs, press reset: that keeps the log, and switching off loses %s",
             recorder_saves_on_stick() ? "up to five minutes of it" : "it");
    else if (!serial)
        briefing_warn("NO SERIAL PORT WAS FOUND and no record is kept, so no result can be shown "
                      "after a sleep; boot ptwake.efi under UEFI, with record=on");
}

static void tell_of_power_cycles(struct text *page, uint64_t power_cycles)
{
    tell(page, "the screen goes dark at the first sleep, and stays dark; do not switch off");
    tell_where_results_go(page);
    if (power_cycles < MANY_POWER_CYCLES)
        return;
    if (feature_on(FEATURE_BUTTON))
        tell(page, "to end the run early, press the power button briefly between two sleeps");
    text_add(page, "\n" HIGHLIGHT);
    tell(page,
         "the machine's drives will take %lu power cycles; to spare them, switch off now and "
         "unplug them",
         power_cycles);
}

/* The wait is twice awake=, so a run that sets awake=0 to be quick does not wait at all. */
static void leave_time_to_read(void)
{
    for (uint64_t left = 2 * options.awake; left; left--) {
        struct text line = TEXT(64);

        text_add(&line, "\rThe tests start in %lu s. ", left);
        screen_add_text(line.data);
        watchdog_feed();
        clock_delay(SECOND);
    }
    screen_add_text("\n");
}

void log_briefing(const struct plan *plan)
{
    /* The first sleep follows the time to read, in place of the time awake. */
    struct estimate all = {.seconds = options.awake};
    struct text duration = TEXT(32), page = TEXT(PAGE_MAX);
    uint64_t power_cycles = 0;

    for (size_t i = 0; i < plan->count; i++) {
        struct estimate test = estimate_test(&plan->tests[i]);

        all.sleeps += test.sleeps;
        all.seconds += test.seconds;
        power_cycles += plan->tests[i].needs & NEED_SLEEP ? test.sleeps : 0;
    }
    if (!all.sleeps)
        return;
    add_duration(&duration, all.seconds);
    text_add(&page, "\nptwake is about to put this machine to sleep.\n\n");
    tell(&page, "estimate: %lu sleep%s of %lu s, about %s in all", all.sleeps,
         all.sleeps == 1 ? "" : "s", options.sleep, duration.data);
    if (power_cycles)
        tell_of_power_cycles(&page, power_cycles);
    text_add(&page, "\n%s", warnings.data);
    for (unsigned rank = 0; finding_worst(rank); rank++)
        text_add(&page, HIGHLIGHT "Finding: %s.\n", finding_worst(rank));
    text_add(&page, "\n");
    screen_show_page(page.data);
    leave_time_to_read();
}
