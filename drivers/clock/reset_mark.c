#include "drivers/clock/reset_mark.h"

#include "kernel/lib/random.h"

enum { HOURS = 24, SECONDS_USED = 59, PLACES = 60 * SECONDS_USED };

uint32_t reset_mark_make(struct mark_date now, unsigned note)
{
    /* The day's last hour has no date, so that its mark can be read after midnight. */
    uint64_t seed = now.hour == HOURS - 1 ? 0 : now.day * HOURS + now.hour;
    unsigned place = (random_below(&seed, PLACES) + note) % PLACES;

    return (now.hour + HOURS / 2) % HOURS * 3600 + place / SECONDS_USED * 60 +
           place % SECONDS_USED + 1;
}

bool reset_mark_read(uint32_t alarm, struct mark_date now, unsigned *note)
{
    struct mark_date hour_before = {now.day, (now.hour + HOURS - 1) % HOURS};

    for (*note = 0; *note < RESET_MARK_NOTES; ++*note)
        if (alarm == reset_mark_make(now, *note) || alarm == reset_mark_make(hour_before, *note))
            return true;
    return false;
}
