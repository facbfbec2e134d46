/* Keeping a reset mark (reset_mark.h) in the RTC's alarm, which stays switched off. */
#pragma once

#include "drivers/clock/reset_mark.h"

/* Has the alarm of the last sleep cleared at shutdown, or a later boot could take it for a mark. */
void rtc_mark_init(void);

/* Returns the mark, or 0 if the RTC does not keep it. */
uint32_t rtc_mark_set(unsigned note);

/* Whether the RTC holds a mark that is not stale. If so, this clears it. */
bool rtc_mark_take(unsigned *note);

/* The same question, of a mark that was kept elsewhere. */
bool rtc_mark_is_fresh(uint32_t mark, unsigned *note);
