#include "drivers/clock/rtc_mark.h"

#include "drivers/clock/rtc.h"
#include "kernel/power/sleep.h"
#include "kernel/power/syscore.h"

static bool read_date(struct mark_date *date)
{
    struct rtc_date now;

    if (!rtc_read_date(&now))
        return false;
    *date = (struct mark_date){now.day, now.time / 3600};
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

static void forget_last_wake(void)
{
    if (sleep_count())
        store(0);
}

void rtc_mark_init(void)
{
    static struct syscore_ops ops = {.name = "rtc-mark", .shutdown = forget_last_wake};

    syscore_register(&ops);
}
