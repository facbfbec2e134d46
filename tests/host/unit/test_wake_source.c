// Built with: drivers/acpi/wake.c
#include "drivers/acpi/wake.h"
#include "tests/host/unit/unit.h"

enum { ALARM_S = 15, BUTTON = 0x8100, RTC = 0x8400, PCIE = 0xc000, CLEARED = 0 };

static const char *source(unsigned seconds, uint16_t pm1_status, bool rtc_rang, bool tad_woke)
{
    struct wake wake = {.timed = true, .seconds = seconds};

    return wake_source_name(
        wake_source_of(wake, (struct wake_evidence){ALARM_S, pm1_status, rtc_rang, tad_woke}));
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
