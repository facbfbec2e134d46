/* Entering ACPI sleep states: S3 in sleep.c, S5 and reset in power_off.c. */
#pragma once

#include "drivers/acpi/tables.h"

void acpi_sleep_init(void);
void acpi_power_off_init(void);

/* Runs \_TTS, which ACPICA leaves to its host, if firmware has it. */
void acpi_announce_state(uint8_t state);

/*
 * acpi_enter_sleep_state(), but with a deadline: ACPICA's own wait has none. `last_step` may be
 * NULL; it runs after ACPICA has cleared all status bits, and a failure stops the entry.
 * AE_TIME means that the power stayed on.
 */
acpi_status acpi_enter_state(uint8_t state, acpi_status (*last_step)(void));

enum { ACPI_ENTRY_TIMEOUT_S = 5 };
