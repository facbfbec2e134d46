// Built with: drivers/acpi/wake.c drivers/clock/rtc_format.c
#include <time.h>

#include "drivers/acpi/wake.h"
#include "tests/host/unit/unit.h"

enum { ALARM_S = 15, BUTTON = 0x8100, RTC = 0x8400, PCIE = 0xc000, CLEARED = 0 };
enum { YEAR_2000 = 946684800, NEW_YEARS_EVE = 1735689595 };

static struct rtc_date date_at(time_t time)
{
    const struct tm *tm = gmtime(&time);

    return (struct rtc_date){1900 + tm->tm_year, tm->tm_mon + 1, tm->tm_mday,
                             time % SECONDS_PER_DAY};
}

static struct wake_evidence after(int seconds, uint16_t pm1_status, bool rtc_rang, bool tad_woke)
{
    return (struct wake_evidence){ALARM_S,
                                  pm1_status,
                                  rtc_rang,
                                  tad_woke,
                                  true,
                                  true,
                                  date_at(NEW_YEARS_EVE),
                                  date_at(NEW_YEARS_EVE + seconds),
                                  .boots = false};
}

static const char *source(int seconds, uint16_t pm1_status, bool rtc_rang, bool tad_woke)
{
    struct wake wake = wake_from(after(seconds, pm1_status, rtc_rang, tad_woke));

    assert_true(wake.timed && !wake.clock_set);
    assert_int_equal(wake.seconds, seconds);
    return wake_source_name(wake.source);
}

static void expect_clock_set(struct wake_evidence evidence)
{
    struct wake wake = wake_from(evidence);

    assert_true(wake.clock_set && !wake.timed);
}

UNIT_TEST(dates_count_as_the_c_librarys_do)
{
    for (time_t time = YEAR_2000; date_at(time).year < 2100; time += SECONDS_PER_DAY - 7)
        assert_int_equal(rtc_date_seconds(date_at(time)), time - YEAR_2000 + SECONDS_PER_DAY);
    assert_int_equal(rtc_date_seconds((struct rtc_date){2023, 2, 29, 0}), 0);
    assert_int_equal(rtc_date_seconds((struct rtc_date){2000, 0, 0, 0}), 0);
}

UNIT_TEST(a_clock_that_firmware_has_set_is_no_early_or_late_wake)
{
    struct wake_evidence blank = after(16, RTC, true, false), mute = blank;

    expect_clock_set(after(-1, BUTTON, false, false));
    expect_clock_set(after(0, RTC, true, false)); /* to the same time at every wake */
    expect_clock_set(after(3600 + 16, RTC, true, false));
    expect_clock_set(after(SECONDS_PER_DAY + 16, RTC, true, false));
    expect_clock_set(after(400 * SECONDS_PER_DAY, CLEARED, false, false));
    blank.end = (struct rtc_date){.year = 2000};
    expect_clock_set(blank);
    mute.has_end = false;
    expect_clock_set(mute);
    assert_string_equal(source(3 * SECONDS_PER_DAY, BUTTON | RTC, true, false), "power-button");
}

UNIT_TEST(without_a_date_the_time_of_day_serves)
{
    struct wake_evidence evidence = after(16, RTC, true, false);

    evidence.start.month = evidence.end.month = 0;
    assert_int_equal(wake_from(evidence).seconds, 16);
}

UNIT_TEST(an_alarm_on_time_is_the_source_whatever_firmware_did_to_the_bits)
{
    assert_string_equal(source(16, RTC, false, false), "rtc");
    assert_string_equal(source(16, CLEARED, true, false), "rtc");
    assert_string_equal(source(16, BUTTON, true, false), "rtc");
}

UNIT_TEST(an_alarm_that_rang_in_vain_is_not)
{
    assert_string_equal(source(300, BUTTON | RTC, true, false), "power-button");
    assert_string_equal(source(300, CLEARED, true, false), "unknown");
    assert_string_equal(source(20, RTC, true, true), "tad");
}

UNIT_TEST(an_early_wake_is_named_by_its_bit)
{
    assert_string_equal(source(3, BUTTON, false, false), "power-button");
    assert_string_equal(source(3, PCIE, false, false), "other");
    assert_string_equal(source(3, UINT16_MAX, false, false), "unknown");
}

UNIT_TEST(the_boot_after_s4_is_no_late_wake)
{
    struct wake_evidence evidence = after(ALARM_S + 60, 0, true, false);

    assert_true(wake_is_late(wake_from(evidence), evidence));
    evidence.boots = true;
    assert_false(wake_is_late(wake_from(evidence), evidence));
    assert_int_equal(wake_from(evidence).source, WAKE_RTC);
}
