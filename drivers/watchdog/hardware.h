/* A watchdog that firmware armed would reset the machine in the middle of a run. */
#pragma once

/*
 * Stops it, now and whenever firmware may have started it again. One that cannot be stopped is
 * fed. Needs the ACPI tables, and no AML.
 */
void hardware_watchdog_init(void);
