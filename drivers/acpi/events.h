/*
 * ACPI events. The SCI stays masked and is polled instead, so that AML runs only where the sleep
 * path allows it, never in the middle of a measurement.
 */
#pragma once

#include "kernel/lib/base.h"

/* Notes the fixed events and GPEs that are raised. Their methods wait for acpi_run_events(). */
void acpi_poll_sci(void);

/* Polls, then runs GPE methods and notifications until there are no more. */
void acpi_run_events(void);

/* False if the PM1 registers read as all ones: nothing decodes their address. */
bool acpi_pm1_answers(void);
