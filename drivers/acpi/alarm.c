#include "drivers/acpi/alarm.h"

#include "drivers/acpi/hpet.h"
#include "drivers/acpi/tables.h"
#include "drivers/acpi/tad.h"
#include "drivers/acpi/wake.h"
#include "drivers/clock/rtc.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/power/sleep.h"
#include "kernel/power/syscore.h"

/* The Time and Alarm device is set this much after the RTC, so that a failed RTC alarm shows. */
enum { BACKUP_DELAY_S = 5 };

static bool has_tad;
static struct wake latest;

static struct attempt {
    uint32_t start; /* by the RTC */
    bool has_start, tad_touched, tad_armed, slept;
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

/* NULL, or what is wrong. */
static const char *arm_rtc(unsigned seconds)
{
    attempt.has_start = rtc_read(&attempt.start);
    if (!attempt.has_start)
        return "the RTC gives no time";
    if (!rtc_is_running())
        return "the RTC is stopped";
    if (!rtc_arm_alarm((attempt.start + seconds) % SECONDS_PER_DAY, date_alarm()))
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

bool acpi_alarm_arm(struct text *error)
{
    const char *problem = "the Time and Alarm device refuses its timer";

    if (options.alarm == ALARM_TAD)
        attempt.has_start = rtc_read(&attempt.start);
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
    uint32_t now;

    if (!attempt.evidence.alarm_seconds) /* a return from hibernation, not from S3 */
        return;
    attempt.slept = true;
    attempt.evidence.pm1_status = read_pm1_status(acpi_gbl_FADT.xpm1a_event_block) |
                                  read_pm1_status(acpi_gbl_FADT.xpm1b_event_block);
    attempt.evidence.rtc_rang = options.alarm != ALARM_TAD && rtc_alarm_rang();
    latest = (struct wake){.timed = attempt.has_start && rtc_read(&now)};
    if (latest.timed)
        latest.seconds = (now + SECONDS_PER_DAY - attempt.start) % SECONDS_PER_DAY;
}

static void report_wake(void)
{
    unsigned wanted = attempt.evidence.alarm_seconds;
    struct text when = TEXT(32);

    if (latest.timed)
        text_add(&when, "after %u s by the RTC", latest.seconds);
    log_note("wake %u: %s, PM1_STS %#06x, source %s", sleep_count(),
             latest.timed ? when.data : "the RTC gives no time", attempt.evidence.pm1_status,
             wake_source_name(latest.source));
    /* The Time and Alarm device's seconds are out of step with the RTC's, so it may be one short.
     */
    if (latest.timed && latest.seconds + (latest.source == WAKE_TAD) < wanted)
        log_finding("early wake: the alarm was set for %u s, and %u s passed", wanted,
                    latest.seconds);
    if (latest.seconds > wanted + LATE_WAKE_S)
        log_finding("late wake: the alarm was set for %u s, and %u s passed", wanted,
                    latest.seconds);
}

void acpi_alarm_finish(void)
{
    attempt.evidence.tad_woke = attempt.tad_touched && tad_disarm();
    if (attempt.slept) {
        latest.source = wake_source_of(latest, attempt.evidence);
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
