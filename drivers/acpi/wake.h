/* What ended the latest sleep, and when. */
#pragma once

#include "drivers/clock/rtc_format.h"

enum wake_source { WAKE_UNKNOWN, WAKE_RTC, WAKE_TAD, WAKE_POWER_BUTTON, WAKE_OTHER };

struct wake {
    enum wake_source source;
    bool timed; /* false if the RTC gave no time, or firmware has set it */
    bool clock_set;
    unsigned seconds; /* by the RTC, from arming the alarm to the first driver after the wake */
    bool boots; /* as in S4, where the time includes writing the image and all of the next boot */
};

/* Complete once the sleep has returned; all zeros after a sleep that failed. */
struct wake last_wake(void);

/* "rtc", "tad", "power-button", "other" or "unknown". */
const char *wake_source_name(enum wake_source source);

struct wake_evidence {
    unsigned alarm_seconds;
    uint16_t pm1_status;
    bool rtc_rang; /* the RTC's own flag, which outlives firmware's clearing of PM1 */
    bool tad_woke;
    bool has_start, has_end;
    struct rtc_date start, end; /* when the alarm was armed, and after the wake */
    bool boots; /* as in S4, where the time includes writing the image and all of the next boot */
};

bool wake_is_late(struct wake wake, struct wake_evidence evidence);

struct wake wake_from(struct wake_evidence evidence);
