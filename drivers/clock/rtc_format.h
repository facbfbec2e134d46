/* The date and time in the RTC's four formats: binary or BCD, with 12 or 24 hours. */
#pragma once

#include "kernel/lib/base.h"

enum { SECONDS_PER_DAY = 24 * 60 * 60, RTC_FIRST_YEAR = 2000 };

/* The bits of register B that give the format. */
enum { RTC_24_HOURS = 0x02, RTC_BINARY = 0x04 };

struct rtc_bytes {
    uint8_t second, minute, hour;
};

struct rtc_date {
    unsigned year, month, day; /* the RTC has two digits of the year, which count from 2000 */
    uint32_t time;             /* seconds since midnight */
};

/* Since the start of 1999-12-31, and so at least a day. 0 if there is no such date. */
uint64_t rtc_date_seconds(struct rtc_date date);

unsigned rtc_number(uint8_t byte, uint8_t format);

/* To seconds since midnight. False if the bytes are no time. */
bool rtc_decode(struct rtc_bytes bytes, uint8_t format, uint32_t *time_of_day);
struct rtc_bytes rtc_encode(uint32_t time_of_day, uint8_t format);
