/* ACPI's Time and Alarm device (ACPI 6.5, section 9.17): a wake timer that AML drives. */
#pragma once

#include "kernel/lib/base.h"

/* Whether there is one that can wake the machine. The rest is only for such a machine. */
bool tad_init(void);

/* Starts the timers for mains and battery power alike. False unless all of them took the value. */
bool tad_arm(unsigned seconds);

/* Stops them. Returns whether firmware says that one of them woke the machine. */
bool tad_disarm(void);
