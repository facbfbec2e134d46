/* The `timing:`, `timings:` and `cycle:` lines. */
#include "drivers/firmware/sleep_time.h"
#include "kernel/cpu/smp.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "tests/harness/sleep/engine.h"

/* In cycles. A hang loses what was only counted since. */
enum { TOTALS_EVERY = 500, FIRMWARE_TOTALS_EVERY = 50 };

static struct total {
    struct timed_part sum;
    uint64_t count, least_us, most_us;
} totals[TIMED_PARTS_MAX];

/* What the test's previous `cycle:` line said, and its slowest cycle so far. */
static struct {
    unsigned cpus, registers_changed;
    struct wake wake;
    uint64_t most_suspend_us, most_resume_us;
} previous;

static const char *describe(struct text words, const struct timed_part *part)
{
    if (part->callback)
        text_add(&words, "callback=%s.%s us=%lu", part->name, part->callback, part->us);
    else
        text_add(&words, "phase=%s us=%lu waits=%lu", part->name, part->us, part->waits);
    return words.data;
}

/* False if there is no room for another total. */
static bool add_to_totals(const struct timed_part *part)
{
    for (struct total *total = totals; total < totals + ARRAY_SIZE(totals); total++) {
        if (!total->count)
            *total = (struct total){{part->name, .callback = part->callback}, .least_us = part->us};
        if (total->sum.name == part->name && total->sum.callback == part->callback) {
            total->count++;
            total->sum.us += part->us;
            total->sum.waits += part->waits;
            total->least_us = MIN(total->least_us, part->us);
            total->most_us = MAX(total->most_us, part->us);
            return true;
        }
    }
    return false;
}

void timing_log_totals(void)
{
    for (struct total *total = totals; total < totals + ARRAY_SIZE(totals); total++) {
        if (total->count)
            log_note("timings: %s count=%lu least_us=%lu most_us=%lu",
                     describe(TEXT(128), &total->sum), total->count, total->least_us,
                     total->most_us);
        total->count = 0;
    }
}

/* Half as slow again as any cycle before it, so that a long soak has only a few. */
static bool is_unusual(const struct cycle_times *times)
{
    return times->suspend_us > previous.most_suspend_us * 3 / 2 ||
           times->resume_us > previous.most_resume_us * 3 / 2;
}

/* A short line leaves out the words that are as in the previous one. */
static void log_cycle(const struct cycle *cycle, bool is_short)
{
    static const char *const verdicts[] = {
        [VERDICT_NONE] = "pass",   [VERDICT_PASS] = "pass", [VERDICT_SKIP] = "skip",
        [VERDICT_ERROR] = "error", [VERDICT_FAIL] = "fail",
    };
    const struct cycle_times *times = &cycle->record.times;
    struct wake wake = times->wake;
    struct text line = TEXT(256);

    if (!is_short || cpu_online_count() != previous.cpus)
        text_add(&line, " cpus=%u", cpu_online_count());
    text_add(&line, " tracers=%u", cycle->subject->writers);
    if (wake.timed && (!is_short || !previous.wake.timed || wake.seconds != previous.wake.seconds))
        text_add(&line, " asleep_s=%u", wake.seconds);
    if (!wake.timed && is_short && previous.wake.timed)
        text_add(&line, " asleep_s=unknown");
    if (!is_short || wake.source != previous.wake.source)
        text_add(&line, " wake=%s", wake_source_name(wake.source));
    if (!is_short || times->registers_changed != previous.registers_changed)
        text_add(&line, " registers_changed=%u", times->registers_changed);
    text_add(&line, " suspend_us=%lu resume_us=%lu awake_us=%lu", times->suspend_us,
             times->resume_us, times->awake_us);
    if (!is_short)
        text_add(&line, " verdict=%s", verdicts[cycle->t->verdict]);
    log_note("cycle: n=%lu mode=%s%s", cycle->number, cycle->subject->name, line.data);
    previous.cpus = cpu_online_count();
    previous.wake = wake;
    previous.registers_changed = times->registers_changed;
}

void timing_log(const struct cycle *cycle)
{
    const struct cycle_times *times = &cycle->record.times;
    bool is_short =
        cycle->terse && cycle->number != cycle->last && test_ok(cycle->t) && !is_unusual(times);

    if (!cycle_slept(cycle))
        return;
    for (const struct timed_part *part = times->parts; part < times->parts + times->count; part++)
        if (!is_short || !add_to_totals(part))
            log_note("timing: n=%lu %s", cycle->number, describe(TEXT(128), part));
    log_cycle(cycle, is_short);
    previous.most_suspend_us = MAX(cycle->terse ? previous.most_suspend_us : 0, times->suspend_us);
    previous.most_resume_us = MAX(cycle->terse ? previous.most_resume_us : 0, times->resume_us);
    if (cycle->number % TOTALS_EVERY == 0)
        timing_log_totals();
    if (cycle->number % FIRMWARE_TOTALS_EVERY == 0) {
        finding_log_repeats();
        sleep_time_log_totals();
    }
}
