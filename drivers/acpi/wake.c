#include "drivers/acpi/wake.h"

enum {
    STS_POWER_BUTTON = 1 << 8,
    STS_SLEEP_BUTTON = 1 << 9,
    STS_RTC = 1 << 10,
    STS_PCIE = 1 << 14
};

/* No firmware resumes for this long; and no machine that failed to wake is left for this long. */
enum { LONGEST_RESUME_S = 20 * 60, LONGEST_UNATTENDED_S = 30 * SECONDS_PER_DAY };

/* Firmware takes a few seconds to resume, and the RTC counts whole ones. A boot takes longer. */
enum { LATE_WAKE_S = 10, LONGEST_BOOT_S = 300 };

const char *wake_source_name(enum wake_source source)
{
    static const char *const names[] = {
        [WAKE_UNKNOWN] = "unknown",           [WAKE_RTC] = "rtc",     [WAKE_TAD] = "tad",
        [WAKE_POWER_BUTTON] = "power-button", [WAKE_OTHER] = "other",
    };

    return names[source];
}

static bool rang(struct wake_evidence evidence)
{
    return evidence.rtc_rang || evidence.pm1_status & STS_RTC;
}

/* With no valid date at the start, the time of day alone has to do. */
static int64_t seconds_passed(struct wake_evidence evidence)
{
    uint64_t start = rtc_date_seconds(evidence.start);

    return start ? (int64_t)(rtc_date_seconds(evidence.end) - start)
                 : (evidence.end.time + SECONDS_PER_DAY - evidence.start.time) % SECONDS_PER_DAY;
}

/*
 * A clock never runs backwards, nor stands before an alarm that has rung. A jump forwards looks
 * like a late wake, unless the chipset names the RTC alone as the source, or the jump is huge.
 */
static bool clock_was_set(struct wake_evidence evidence, int64_t passed)
{
    int64_t late = passed - evidence.alarm_seconds;
    bool by_rtc_alone = (evidence.pm1_status & (STS_RTC | STS_POWER_BUTTON)) == STS_RTC;

    return passed < 0 || (late < 0 && rang(evidence) && !evidence.tad_woke) ||
           late > (by_rtc_alone ? LONGEST_RESUME_S : LONGEST_UNATTENDED_S);
}

bool wake_is_late(struct wake wake, struct wake_evidence evidence)
{
    return wake.seconds > evidence.alarm_seconds + (evidence.boots ? LONGEST_BOOT_S : LATE_WAKE_S);
}

/*
 * Status bits tell what happened, not what woke the machine: an alarm can ring in vain, and
 * firmware can set the power button's bit at any wake. So the time decides between them.
 */
static enum wake_source source_of(struct wake wake, struct wake_evidence evidence)
{
    bool late = wake_is_late(wake, evidence);

    if (evidence.tad_woke)
        return WAKE_TAD;
    if (rang(evidence) && !late)
        return WAKE_RTC;
    if (evidence.pm1_status & STS_POWER_BUTTON)
        return WAKE_POWER_BUTTON;
    if (evidence.pm1_status & (STS_SLEEP_BUTTON | STS_PCIE))
        return WAKE_OTHER;
    return WAKE_UNKNOWN;
}

struct wake wake_from(struct wake_evidence evidence)
{
    struct wake wake = {0};

    if (evidence.pm1_status == UINT16_MAX) /* nothing answers at its address */
        evidence.pm1_status = 0;
    if (evidence.has_start) {
        int64_t passed = seconds_passed(evidence);

        wake.clock_set = !evidence.has_end || clock_was_set(evidence, passed);
        wake.timed = !wake.clock_set;
        wake.seconds = wake.timed ? passed : 0;
    }
    wake.source = source_of(wake, evidence);
    return wake;
}
