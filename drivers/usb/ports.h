/* The controller's own ports. Hubs are not supported. */
#pragma once

#include "kernel/lib/base.h"

enum usb_speed { SPEED_FULL = 1, SPEED_LOW, SPEED_HIGH }; /* any above is USB 3 */

/*
 * Resets each port that has a device, from port `*number` on, and gives it to `accept`, until that
 * returns true. Then `*number` is that port. Devices that are slow to connect are waited for.
 */
bool ports_search(unsigned *number, bool (*accept)(unsigned number, unsigned speed));
