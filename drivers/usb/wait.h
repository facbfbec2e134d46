/* Waits that are no hang, however short `deadline=` is: a slow stick must not change a verdict. */
#pragma once

#include "kernel/time/clock.h"
#include "kernel/time/watchdog.h"

#define usb_wait_until(condition, timeout_ns) poll_until((watchdog_feed(), (condition)), timeout_ns)

static inline void usb_delay(uint64_t ns)
{
    (void)usb_wait_until(false, ns);
}
