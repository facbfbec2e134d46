/* The chipset's watchdog, which resets the machine unless it is fed. */
#pragma once

#include "kernel/lib/base.h"

/*
 * With watchdog= it runs, but for the time asleep. Otherwise it is stopped, now and whenever
 * firmware may have started it again; one that cannot be stopped is fed. Needs no AML.
 */
void hardware_watchdog_init(void);

/* Has it reset the machine after that long without progress; 0 stops it. False if it cannot. */
bool hardware_watchdog_set(unsigned seconds);
