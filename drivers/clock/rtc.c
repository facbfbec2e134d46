#include "drivers/clock/rtc.h"

#include "kernel/lib/spinlock.h"
#include "kernel/time/clock.h"

enum { PORT_INDEX = 0x70, PORT_DATA = 0x71, BANK_SIZE = 128 };
enum { SECONDS, SECONDS_ALARM, MINUTES, MINUTES_ALARM, HOURS, HOURS_ALARM };
enum { REGISTER_A = 0x0a, REGISTER_B, REGISTER_C };
enum { A_UPDATING = 0x80, B_ALARM_INTERRUPT = 0x20, B_ALL_INTERRUPTS = 0x70, DAY_BITS = 0x3f };

/* An update takes about 2 ms. */
#define RTC_TIMEOUT (100 * MILLISECOND)

static struct spinlock lock;

/* Selects a byte and returns its data port. The upper bank has the next pair of ports. */
static uint16_t select_byte(uint8_t index)
{
    unsigned bank_offset = index / BANK_SIZE * 2;

    outb(PORT_INDEX + bank_offset, index % BANK_SIZE);
    return PORT_DATA + bank_offset;
}

uint8_t cmos_read(uint8_t index)
{
    spin_lock(&lock);
    uint8_t value = inb(select_byte(index));

    spin_unlock(&lock);
    return value;
}

void cmos_write(uint8_t index, uint8_t value)
{
    spin_lock(&lock);
    outb(select_byte(index), value);
    spin_unlock(&lock);
}

static bool updating(void)
{
    return cmos_read(REGISTER_A) & A_UPDATING;
}

static bool try_read(uint32_t *time_of_day)
{
    if (updating())
        return false;

    struct rtc_bytes now = {.second = cmos_read(SECONDS)};

    now.minute = cmos_read(MINUTES);
    now.hour = cmos_read(HOURS);
    return !updating() && cmos_read(SECONDS) == now.second &&
           rtc_decode(now, cmos_read(REGISTER_B), time_of_day);
}

bool rtc_read(uint32_t *time_of_day)
{
    return poll_until(try_read(time_of_day), RTC_TIMEOUT);
}

/* Some chipsets drop a write to the alarm during an update, so each is read back. */
static bool write_checked(uint8_t index, uint8_t value)
{
    cmos_write(index, value);
    return cmos_read(index) == value;
}

static bool try_write_alarm(struct rtc_bytes alarm, uint8_t day_index)
{
    /* Day 0 is any day. A day left by another system would block the wake. */
    return !updating() && write_checked(SECONDS_ALARM, alarm.second) &&
           write_checked(MINUTES_ALARM, alarm.minute) && write_checked(HOURS_ALARM, alarm.hour) &&
           (!day_index || write_checked(day_index, cmos_read(day_index) & ~DAY_BITS));
}

void rtc_disarm_alarm(void)
{
    cmos_write(REGISTER_B, cmos_read(REGISTER_B) & ~B_ALL_INTERRUPTS);
    cmos_read(REGISTER_C); /* clears the flags */
}

bool rtc_arm_alarm(uint32_t time_of_day, uint8_t day_alarm_index)
{
    struct rtc_bytes alarm = rtc_encode(time_of_day, cmos_read(REGISTER_B));

    rtc_disarm_alarm();
    if (!poll_until(try_write_alarm(alarm, day_alarm_index), RTC_TIMEOUT))
        return false;
    cmos_read(REGISTER_C);
    cmos_write(REGISTER_B, cmos_read(REGISTER_B) | B_ALARM_INTERRUPT);
    return true;
}
