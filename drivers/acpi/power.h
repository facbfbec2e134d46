/* Entering ACPI sleep states: S3 in sleep.c, S4 in s4.c, S5 and reset in power_off.c. */
#pragma once

#include "drivers/acpi/tables.h"
#include "kernel/lib/text.h"

void acpi_sleep_init(void);
void acpi_power_off_init(void);

/* What S4 takes from sleep.c. The two steps are those of struct platform_sleep_ops. */
bool acpi_sleep_ready(void);
bool acpi_sleep_prepare(uint8_t state, phys_t waking_vector, struct text *error);
void acpi_sleep_enter(unsigned seconds, struct text *error);
uint32_t acpi_hardware_signature(void);

/* Runs \_TTS, which ACPICA leaves to its host, if firmware has it. */
void acpi_announce_state(uint8_t state);

/*
 * acpi_enter_sleep_state(), but with a deadline: ACPICA's own wait has none. `last_step` may be
 * NULL; it runs after ACPICA has cleared all status bits, and a failure stops the entry.
 * AE_TIME means that the power stayed on.
 */
acpi_status acpi_enter_state(uint8_t state, acpi_status (*last_step)(void));

enum { ACPI_ENTRY_TIMEOUT_S = 5 };
