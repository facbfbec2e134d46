// Built with: $(RTC_SOURCES) $(BOARD)/board/cmos.c $(STAND_INS)
#include "drivers/clock/rtc.h"
#include "kernel/lib/spinlock.h"
#include "kernel/time/clock.h"
#include "tests/host/unit/unit.h"
#include "tools/acpi_check/board/cmos.h"

static const struct rtc_date_alarm intel = {.day_index = CMOS_D};
static bool absent;

/* As slow as the real bus, so that an update can begin between two accesses. */
uint32_t board_in(uint16_t port, unsigned size)
{
    board_now_ns += size * MICROSECOND;
    return absent ? UINT8_MAX : cmos_in(port);
}

void board_out(uint16_t port, unsigned size, uint32_t value)
{
    board_now_ns += size * MICROSECOND;
    cmos_out(port, value);
}

void spin_until_free(const struct spinlock *lock)
{
    fail_msg("the lock at %p is taken twice", (const void *)lock);
}

UNIT_TEST(every_time_is_read_in_every_format)
{
    for (unsigned format = 0; format <= (RTC_BINARY | RTC_24_HOURS); format += RTC_24_HOURS)
        for (uint32_t time = 0, read; time < SECONDS_PER_DAY; time++) {
            cmos_bytes[CMOS_B] = format;
            board_now_ns = time * SECOND;
            assert_true(rtc_read(&read));
            assert_int_equal(read, time);
        }
}

UNIT_TEST(bytes_that_are_no_time_are_refused)
{
    uint32_t time;

    assert_false(rtc_decode((struct rtc_bytes){.second = 0x1a}, RTC_24_HOURS, &time));
    assert_false(rtc_decode((struct rtc_bytes){.hour = 0x24}, RTC_24_HOURS, &time));
    assert_false(rtc_decode((struct rtc_bytes){.minute = 60, .hour = 1}, RTC_BINARY, &time));
    assert_false(rtc_decode((struct rtc_bytes){.hour = 0}, RTC_BINARY, &time));
}

/* Just before a full hour, close to an update, and with a day alarm that another system left. */
UNIT_TEST(the_alarm_rings_on_time)
{
    uint64_t seed = 1;

    for (int i = 0; i < 20000; i++) {
        uint32_t seconds = 2 + random_below(&seed, 30), start;
        uint8_t format = RTC_24_HOURS * random_below(&seed, 4);

        cmos_bytes[CMOS_B] = format;
        cmos_bytes[CMOS_D] = random_below(&seed, 32);
        board_now_ns = ((1 + random_below(&seed, 48)) * 3600 - random_below(&seed, 20)) * SECOND -
                       random_below(&seed, 2500 * MICROSECOND);
        assert_true(rtc_read(&start));
        assert_true(rtc_arm_alarm((start + seconds) % SECONDS_PER_DAY, intel));
        assert_false(rtc_alarm_rang());
        assert_true(cmos_await_alarm());
        assert_int_equal(board_now_ns / SECOND % SECONDS_PER_DAY,
                         (start + seconds) % SECONDS_PER_DAY);
        assert_true(rtc_alarm_rang());
        rtc_disarm_alarm();
        assert_int_equal(cmos_bytes[CMOS_B], format);
    }
}

UNIT_TEST(a_stale_day_that_is_not_cleared_blocks_the_alarm)
{
    board_now_ns = 0;
    cmos_bytes[CMOS_D] = 0x17;
    assert_true(rtc_arm_alarm(10, (struct rtc_date_alarm){0}));
    assert_false(cmos_await_alarm());
}

UNIT_TEST(an_absent_rtc_is_given_up)
{
    uint32_t time;

    absent = true;
    assert_false(rtc_read(&time));
    assert_false(rtc_is_running());
    assert_false(rtc_arm_alarm(10, intel));
    assert_false(rtc_alarm_rang());
    absent = false;
}
