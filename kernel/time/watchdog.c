#include "kernel/time/watchdog.h"

#include "kernel/lib/text.h"
#include "kernel/log/panic.h"
#include "kernel/options/options.h"
#include "kernel/time/timer.h"

static uint64_t hungry_ticks;
void (*watchdog_feed_hardware)(void);

void watchdog_feed(void)
{
    __atomic_store_n(&hungry_ticks, 0, __ATOMIC_RELAXED);
    if (watchdog_feed_hardware)
        watchdog_feed_hardware();
}

void watchdog_tick(const struct trap_frame *frame)
{
    if (watchdog_feed_hardware)
        watchdog_feed_hardware();
    if (options.deadline && ++hungry_ticks > options.deadline * TICKS_PER_SECOND) {
        struct text message = TEXT(128);

        text_add(&message, "hang: no progress for %lu s", options.deadline);
        panic_in(frame, message.data);
    }
}
