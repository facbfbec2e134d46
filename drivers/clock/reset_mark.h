/*
 * A mark that says "ptwake has just reset this machine on purpose", and outlives RAM: it is a time
 * of day, for the RTC's idle alarm. It holds until the end of the next hour. Needs no hardware.
 */
#pragma once

#include "kernel/lib/base.h"

/* A mark carries a small number, its note. With more of them, more alarms would look like marks. */
enum { RESET_MARK_NOTES = 5 };

struct mark_date {
    unsigned day, hour; /* of the month, and from 0 to 23 */
};

/* In seconds since midnight. It is half a day off and no whole minute, unlike a usual alarm. */
uint32_t reset_mark_make(struct mark_date now, unsigned note);

/* False if `alarm` is no mark, or a stale one. */
bool reset_mark_read(uint32_t alarm, struct mark_date now, unsigned *note);
