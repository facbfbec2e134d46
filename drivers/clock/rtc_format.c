#include "drivers/clock/rtc_format.h"

enum { HOUR_PM = 0x80 };

static uint8_t to_byte(unsigned number, uint8_t format)
{
    return format & RTC_BINARY ? number : (number / 10) << 4 | number % 10;
}

unsigned rtc_number(uint8_t byte, uint8_t format)
{
    return format & RTC_BINARY ? byte : (byte >> 4) * 10U + (byte & 0xf);
}

struct rtc_bytes rtc_encode(uint32_t time_of_day, uint8_t format)
{
    unsigned hour = time_of_day / 3600;
    struct rtc_bytes bytes = {
        .second = to_byte(time_of_day % 60, format),
        .minute = to_byte(time_of_day / 60 % 60, format),
        .hour = to_byte(hour, format),
    };

    if (!(format & RTC_24_HOURS))
        bytes.hour = to_byte(hour % 12 ? hour % 12 : 12, format) | (hour >= 12 ? HOUR_PM : 0);
    return bytes;
}

bool rtc_decode(struct rtc_bytes bytes, uint8_t format, uint32_t *time_of_day)
{
    unsigned hour = rtc_number(bytes.hour, format);

    if (!(format & RTC_24_HOURS))
        hour = rtc_number(bytes.hour & ~HOUR_PM, format) % 12 + (bytes.hour & HOUR_PM ? 12 : 0);
    *time_of_day =
        hour * 3600 + rtc_number(bytes.minute, format) * 60 + rtc_number(bytes.second, format);

    /* Only a true time comes out of a round trip unchanged. */
    struct rtc_bytes again = rtc_encode(*time_of_day % SECONDS_PER_DAY, format);

    return again.second == bytes.second && again.minute == bytes.minute && again.hour == bytes.hour;
}

uint64_t rtc_date_seconds(struct rtc_date date)
{
    const uint8_t lengths[] = {31, date.year % 4 ? 28 : 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    unsigned years = date.year - RTC_FIRST_YEAR;
    uint64_t days = years * 365 + (years + 3) / 4 + date.day;

    if (years > 99 || date.month - 1 >= ARRAY_SIZE(lengths) ||
        date.day - 1 >= lengths[date.month - 1])
        return 0;
    for (unsigned month = 1; month < date.month; month++)
        days += lengths[month - 1];
    return days * SECONDS_PER_DAY + date.time;
}
