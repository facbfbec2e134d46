/* A hardware watchdog that the WDAT table describes, as little programs of register accesses. */
#pragma once

#include "kernel/lib/base.h"

/* Whether there is such a table, and it is enabled. The rest is only for such a machine. */
bool wdat_init(void);

/* True too if the table gives no way to ask. */
bool wdat_is_running(void);

/* With the nearest period that it has. False if the table gives no way to start it. */
bool wdat_start(unsigned seconds);

/* False if it cannot be stopped. It then has its longest period, and must be fed. */
bool wdat_stop(void);

/* Takes no lock and runs no AML, so that it can be called at any time. */
void wdat_feed(void);
