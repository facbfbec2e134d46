#include "drivers/acpi/alarm.h"

#include "drivers/acpi/hpet.h"
#include "drivers/acpi/tables.h"
#include "drivers/acpi/tad.h"
#include "drivers/acpi/wake.h"
#include "drivers/clock/rtc.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/power/sleep_log.h"
#include "kernel/power/syscore.h"

/* The Time and Alarm device is set this much after the RTC, so that a failed RTC alarm shows. */
enum { BACKUP_DELAY_S = 5 };

static bool has_tad;
static struct wake latest;

static struct attempt {
    bool tad_touched, tad_armed, slept;
    struct wake_evidence evidence;
} attempt;

struct wake last_wake(void)
{
    return latest;
}

static struct rtc_date_alarm date_alarm(void)
{
    return (struct rtc_date_alarm){acpi_gbl_FADT.day_alarm, acpi_gbl_FADT.month_alarm};
}

/* With this flag the RTC has no bits in PM1, and may or may not wake the machine without them. */
static bool rtc_wake_in_doubt(void)
{
    return acpi_gbl_FADT.flags & ACPI_FADT_FIXED_RTC;
}

static bool note_start(void)
{
    return attempt.evidence.has_start = rtc_read_date(&attempt.evidence.start);
}

/* NULL, or what is wrong. */
static const char *arm_rtc(unsigned seconds)
{
    if (!note_start())
        return "the RTC gives no time";
    if (!rtc_is_running())
        return "the RTC is stopped";
    if (!rtc_arm_alarm((attempt.evidence.start.time + seconds) % SECONDS_PER_DAY, date_alarm()))
        return "the RTC does not keep its alarm";
    acpi_clear_event(ACPI_EVENT_RTC);
    if (ACPI_FAILURE(acpi_enable_event(ACPI_EVENT_RTC, 0)) && !rtc_wake_in_doubt())
        return "RTC_EN cannot be set";
    return NULL;
}

void acpi_alarm_disarm(void)
{
    rtc_disarm_alarm();
    acpi_disable_event(ACPI_EVENT_RTC, 0);
    acpi_clear_event(ACPI_EVENT_RTC);
}

/* Tried in advance, because the fallback needs AML, which cannot run when the real alarm is set. */
static bool rtc_can_be_armed(void)
{
    bool armed = !arm_rtc(SECONDS_PER_DAY / 2);

    acpi_alarm_disarm();
    return armed;
}

void acpi_alarm_prepare(unsigned seconds)
{
    attempt = (struct attempt){.evidence.alarm_seconds = seconds};
    if (feature_on(FEATURE_HPET))
        hpet_release_rtc();
    if (!has_tad)
        return;

    bool alone = options.alarm == ALARM_TAD || !rtc_can_be_armed();

    attempt.tad_touched = alone || rtc_wake_in_doubt();
    attempt.tad_armed = attempt.tad_touched && tad_arm(seconds + (alone ? 0 : BACKUP_DELAY_S));
}

void acpi_alarm_expect_boot(unsigned seconds)
{
    acpi_alarm_prepare(seconds);
    attempt.evidence.boots = true;
    note_start();
}

bool acpi_alarm_arm(struct text *error)
{
    const char *problem = "the Time and Alarm device refuses its timer";

    if (options.alarm == ALARM_TAD)
        note_start();
    else
        problem = arm_rtc(attempt.evidence.alarm_seconds);
    if (!problem || attempt.tad_armed)
        return true;
    text_add(error, "%s, so nothing would wake the machine", problem);
    return false;
}

/* The block holds status and then enable bits. Not every chipset answers a read of both. */
static uint16_t read_pm1_status(struct acpi_generic_address block)
{
    u64 status = 0;

    block.bit_width = 16;
    block.access_width = 0;
    if (block.address)
        acpi_read(&status, &block);
    return status;
}

/* Early, since a test may go on to scan all of memory before the resume callbacks run. */
static void note_wake(void)
{
    if (!attempt.evidence.alarm_seconds) /* a return from hibernation, not from S3 */
        return;
    attempt.slept = true;
    attempt.evidence.pm1_status = read_pm1_status(acpi_gbl_FADT.xpm1a_event_block) |
                                  read_pm1_status(acpi_gbl_FADT.xpm1b_event_block);
    attempt.evidence.rtc_rang = options.alarm != ALARM_TAD && rtc_alarm_rang();
    attempt.evidence.has_end = rtc_read_date(&attempt.evidence.end);
}

static void add_date(struct text *text, struct rtc_date date)
{
    text_add(text, "%u-%02u-%02u %02u:%02u:%02u", date.year, date.month, date.day, date.time / 3600,
             date.time / 60 % 60, date.time % 60);
}

static void report_clock(void)
{
    struct text before = TEXT(32), after = TEXT(32);

    add_date(&before, attempt.evidence.start);
    if (attempt.evidence.has_end)
        add_date(&after, attempt.evidence.end);
    FINDING(FINDING_CLOCK, "rtc",
            "firmware reset the clock: the RTC read %s before a sleep of %u s, and %s after it",
            before.data, attempt.evidence.alarm_seconds, after.length ? after.data : "no time");
}

static void report_off_time(const char *how, unsigned by_seconds)
{
    finding_report(
        &(struct finding){.kind = FINDING_WAKE, .subject = how, .amount = by_seconds * 1000UL},
        "%s wake: the alarm was set for %u s, and %u s passed", how, attempt.evidence.alarm_seconds,
        latest.seconds);
}

static void report_wake(void)
{
    unsigned wanted = attempt.evidence.alarm_seconds;
    struct text when = TEXT(32);

    text_add(&when, latest.timed ? "after %u s by the RTC" : "after an unknown time",
             latest.seconds);
    if (sleep_is_logged())
        log_note("wake %u: %s, PM1_STS %#06x, source %s", sleep_count(), when.data,
                 attempt.evidence.pm1_status, wake_source_name(latest.source));
    if (latest.clock_set)
        report_clock();
    /* The Time and Alarm device's seconds are out of step with the RTC's, so it may be short. */
    if (latest.timed && latest.seconds + (latest.source == WAKE_TAD) < wanted)
        report_off_time("early", 0);
    if (wake_is_late(latest, attempt.evidence))
        report_off_time("late", latest.seconds - wanted);
}

void acpi_alarm_finish(void)
{
    attempt.evidence.tad_woke = attempt.tad_touched && tad_disarm();
    if (attempt.slept) {
        latest = wake_from(attempt.evidence);
        report_wake();
    } else {
        latest = (struct wake){0};
    }
    attempt = (struct attempt){0};
}

const char *acpi_alarm_unavailable(void)
{
    if (options.alarm == ALARM_TAD && !has_tad)
        return "alarm=tad, but firmware shows no Time and Alarm device that can wake the machine";
    return NULL;
}

void acpi_alarm_init(void)
{
    static struct syscore_ops ops = {.name = "alarm", .early_restore = note_wake};

    if (acpi_gbl_reduced_hardware)
        return;
    has_tad = options.alarm != ALARM_RTC && tad_init();
    syscore_register(&ops);
    if (has_tad && options.alarm == ALARM_TAD)
        log_note("alarm: the Time and Alarm device");
    else if (has_tad)
        log_note("alarm: the RTC, with the Time and Alarm device as %s",
                 rtc_wake_in_doubt() ? "a second alarm" : "a fallback");
    else if (options.alarm != ALARM_TAD)
        log_note("alarm: the RTC%s", rtc_wake_in_doubt() ? ", which has no status bit in PM1" : "");
}
