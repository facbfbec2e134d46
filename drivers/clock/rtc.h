/* The CMOS real-time clock and its alarm. Times are seconds since midnight. */
#pragma once

#include "drivers/clock/rtc_format.h"

uint8_t cmos_read(uint8_t index);
void cmos_write(uint8_t index, uint8_t value);

/* False if no RTC answers with a time. */
bool rtc_read(uint32_t *time_of_day);

/* `day_alarm_index` is the FADT's, or 0. False if the alarm does not hold what was written. */
bool rtc_arm_alarm(uint32_t time_of_day, uint8_t day_alarm_index);
void rtc_disarm_alarm(void);
