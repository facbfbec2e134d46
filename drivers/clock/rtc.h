/* The CMOS real-time clock and its alarm. Times are seconds since midnight. */
#pragma once

#include "drivers/clock/rtc_format.h"

uint8_t cmos_read(uint8_t index);
void cmos_write(uint8_t index, uint8_t value);

/* False if no RTC answers with a time. The date is as it stands: see rtc_date_seconds(). */
bool rtc_read_date(struct rtc_date *date);
bool rtc_read(uint32_t *time_of_day);

/* What the alarm holds, armed or not. False if that is no time. */
bool rtc_read_alarm(uint32_t *time_of_day);

/* False if it has been halted, so that its alarm would never ring. */
bool rtc_is_running(void);

/* Where the FADT says that the alarm's day and month are in CMOS; 0 if there is none. */
struct rtc_date_alarm {
    uint8_t day_index, month_index;
};

/* For that time on any date. False if the alarm does not hold what was written. */
bool rtc_arm_alarm(uint32_t time_of_day, struct rtc_date_alarm date);
void rtc_disarm_alarm(void);

/* Since it was armed. Asking clears the flag. */
bool rtc_alarm_rang(void);
