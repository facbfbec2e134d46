#include "drivers/acpi/wake.h"

enum {
    STS_POWER_BUTTON = 1 << 8,
    STS_SLEEP_BUTTON = 1 << 9,
    STS_RTC = 1 << 10,
    STS_PCIE = 1 << 14
};

const char *wake_source_name(enum wake_source source)
{
    static const char *const names[] = {
        [WAKE_UNKNOWN] = "unknown",           [WAKE_RTC] = "rtc",     [WAKE_TAD] = "tad",
        [WAKE_POWER_BUTTON] = "power-button", [WAKE_OTHER] = "other",
    };

    return names[source];
}

/*
 * Status bits tell what happened, not what woke the machine: an alarm can ring in vain, and
 * firmware can set the power button's bit at any wake. So the time decides between them.
 */
enum wake_source wake_source_of(struct wake wake, struct wake_evidence evidence)
{
    if (evidence.pm1_status == UINT16_MAX) /* nothing answers at its address */
        evidence.pm1_status = 0;

    bool rang = evidence.rtc_rang || evidence.pm1_status & STS_RTC;
    bool late = wake.timed && wake.seconds > evidence.alarm_seconds + LATE_WAKE_S;

    if (evidence.tad_woke)
        return WAKE_TAD;
    if (rang && !late)
        return WAKE_RTC;
    if (evidence.pm1_status & STS_POWER_BUTTON)
        return WAKE_POWER_BUTTON;
    if (evidence.pm1_status & (STS_SLEEP_BUTTON | STS_PCIE))
        return WAKE_OTHER;
    return WAKE_UNKNOWN;
}
