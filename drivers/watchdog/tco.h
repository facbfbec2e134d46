/* The TCO timer, the watchdog in Intel's chipsets since ICH6. */
#pragma once

#include "kernel/lib/base.h"

/* Whether the chipset says where it is. The rest is only for such a machine. */
bool tco_init(void);

bool tco_is_running(void);

/* Some chipsets reset only when that time has run out twice. False if it would not reset. */
bool tco_start(unsigned seconds);

/* False if firmware has locked it. It then has its longest period, and must be fed. */
bool tco_stop(void);
void tco_feed(void);
