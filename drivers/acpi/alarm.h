/* The alarm that ends a sleep: the RTC's, with the Time and Alarm device behind it. */
#pragma once

#include "kernel/lib/text.h"

/* Before GPEs are enabled, so that the device's own is kept for waking. */
void acpi_alarm_init(void);

/* NULL, or why `alarm=` cannot be obeyed. */
const char *acpi_alarm_unavailable(void);

/* Before ACPICA's entry into the sleep state. It may run AML. */
void acpi_alarm_prepare(unsigned seconds);

/* For a kernel that will be restored from an image, and so will not know of the calls below. */
void acpi_alarm_expect_boot(unsigned seconds);

/*
 * Last of all: an alarm that rang before ACPICA cleared the status bits would be lost. It runs no
 * AML. False, with the reason, if nothing would wake the machine.
 */
bool acpi_alarm_arm(struct text *error);

/* With interrupts off, whether or not the machine slept. */
void acpi_alarm_disarm(void);

/* When AML may run again. After a real sleep it logs what last_wake() then gives. */
void acpi_alarm_finish(void);
