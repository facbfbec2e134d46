/* Why the last USB operation failed. Every function of this driver that gives false has set it. */
#pragma once

#include "kernel/lib/base.h"

/* Returns false. The arguments may include usb_error(). */
bool usb_fail(const char *format, ...) PRINTF_LIKE(1);
const char *usb_error(void);
