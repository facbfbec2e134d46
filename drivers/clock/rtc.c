#include "drivers/clock/rtc.h"

#include "kernel/lib/spinlock.h"
#include "kernel/time/clock.h"

enum { PORT_INDEX = 0x70, PORT_DATA = 0x71, BANK_SIZE = 128 };
enum { SECONDS, SECONDS_ALARM, MINUTES, MINUTES_ALARM, HOURS, HOURS_ALARM };
enum { DAY_OF_MONTH = 0x07, MONTH, YEAR, REGISTER_A, REGISTER_B, REGISTER_C };
enum { A_UPDATING = 0x80, A_DIVIDER = 0x60, A_DIVIDER_RUNNING = 0x20 };
enum { B_HALTED = 0x80, B_ALARM_INTERRUPT = 0x20, B_ALL_INTERRUPTS = 0x70, C_ALARM = 0x20 };
enum { DATE_BITS = 0x3f };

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

static bool try_read(struct rtc_date *date)
{
    if (updating())
        return false;

    uint8_t format = cmos_read(REGISTER_B);
    struct rtc_bytes now = {.second = cmos_read(SECONDS)};

    now.minute = cmos_read(MINUTES);
    now.hour = cmos_read(HOURS);
    date->day = rtc_number(cmos_read(DAY_OF_MONTH), format);
    date->month = rtc_number(cmos_read(MONTH), format);
    date->year = RTC_FIRST_YEAR + rtc_number(cmos_read(YEAR), format);
    return !updating() && cmos_read(SECONDS) == now.second && rtc_decode(now, format, &date->time);
}

bool rtc_read_date(struct rtc_date *date)
{
    return poll_until(try_read(date), RTC_TIMEOUT);
}

bool rtc_read(uint32_t *time_of_day)
{
    struct rtc_date date = {0};
    bool answers = rtc_read_date(&date);

    *time_of_day = date.time;
    return answers;
}

bool rtc_read_alarm(uint32_t *time_of_day)
{
    return poll_until(!updating(), RTC_TIMEOUT) &&
           rtc_decode((struct rtc_bytes){cmos_read(SECONDS_ALARM), cmos_read(MINUTES_ALARM),
                                         cmos_read(HOURS_ALARM)},
                      cmos_read(REGISTER_B), time_of_day);
}

bool rtc_is_running(void)
{
    return (cmos_read(REGISTER_A) & A_DIVIDER) == A_DIVIDER_RUNNING &&
           !(cmos_read(REGISTER_B) & B_HALTED);
}

/* Some chipsets drop a write to the alarm during an update, so each is read back. */
static bool write_checked(uint8_t index, uint8_t value)
{
    cmos_write(index, value);
    return cmos_read(index) == value;
}

/*
 * 0 matches any date; one left by another system would block the wake. The day usually shares
 * register D, whose top bit reads as 1 and is to be written as 0.
 */
static bool clear_date(uint8_t index)
{
    if (index <= REGISTER_C) /* none, or a place that belongs to the clock */
        return true;
    cmos_write(index, 0);
    return !(cmos_read(index) & DATE_BITS);
}

static bool try_write_alarm(struct rtc_bytes alarm, struct rtc_date_alarm date)
{
    return !updating() && write_checked(SECONDS_ALARM, alarm.second) &&
           write_checked(MINUTES_ALARM, alarm.minute) && write_checked(HOURS_ALARM, alarm.hour) &&
           clear_date(date.day_index) && clear_date(date.month_index) && !updating();
}

bool rtc_alarm_rang(void)
{
    uint8_t flags = cmos_read(REGISTER_C);

    return flags != UINT8_MAX && flags & C_ALARM;
}

void rtc_disarm_alarm(void)
{
    cmos_write(REGISTER_B, cmos_read(REGISTER_B) & ~B_ALL_INTERRUPTS);
    cmos_read(REGISTER_C); /* clears the flags */
}

bool rtc_arm_alarm(uint32_t time_of_day, struct rtc_date_alarm date)
{
    struct rtc_bytes alarm = rtc_encode(time_of_day, cmos_read(REGISTER_B));

    rtc_disarm_alarm();
    if (!poll_until(try_write_alarm(alarm, date), RTC_TIMEOUT))
        return false;
    cmos_read(REGISTER_C);
    cmos_write(REGISTER_B, cmos_read(REGISTER_B) | B_ALARM_INTERRUPT);
    return true;
}
