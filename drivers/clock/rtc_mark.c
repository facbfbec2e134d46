#include "drivers/clock/rtc_mark.h"

#include "drivers/clock/rtc.h"

static bool read_date(struct mark_date *date)
{
    uint32_t time;

    if (!rtc_read(&time))
        return false;
    *date = (struct mark_date){rtc_read_day(), time / 3600};
    return true;
}

static bool store(uint32_t alarm)
{
    bool kept = rtc_arm_alarm(alarm, (struct rtc_date_alarm){0});

    rtc_disarm_alarm();
    return kept;
}

uint32_t rtc_mark_set(unsigned note)
{
    struct mark_date now;
    uint32_t mark = read_date(&now) ? reset_mark_make(now, note) : 0;

    return mark && store(mark) ? mark : 0;
}

bool rtc_mark_is_fresh(uint32_t mark, unsigned *note)
{
    struct mark_date now;

    return read_date(&now) && reset_mark_read(mark, now, note);
}

bool rtc_mark_take(unsigned *note)
{
    uint32_t alarm;

    if (!rtc_read_alarm(&alarm) || !rtc_mark_is_fresh(alarm, note))
        return false;
    store(0);
    return true;
}
