/* Firmware's part in S4. The steps are those of struct platform_sleep_ops, and two more. */
#pragma once

#include "kernel/lib/text.h"

/* NULL, or why firmware offers no S4 that ptwake can use. */
const char *acpi_s4_unavailable(void);

/* Whether the FADT says that the RTC can switch the machine on again. */
bool acpi_rtc_wakes_from_s4(void);

/* Sets memory aside for firmware's NVS, and gives it back. False if there is too little. */
bool acpi_s4_open(void);
void acpi_s4_close(void);

bool acpi_s4_prepare(phys_t waking_vector, struct text *error);

/* With interrupts off, just before the image is made: saves what the way back needs. */
void acpi_s4_save(unsigned seconds);

/*
 * Runs _WAK, since _PTS may have cut the stick's power; then `store`; then _PTS again, and switches
 * the machine off with its alarm set. It returns only if one of those failed.
 */
void acpi_s4_power_off(bool (*store)(struct text *error), unsigned seconds, struct text *error);

/* In the restored kernel, before any other use of ACPI. False if this is not the same machine. */
bool acpi_s4_restore(struct text *error);
