/* The address spaces that ACPICA leaves to its host: CMOS and the embedded controller. */
#pragma once

#include "drivers/acpi/tables.h"

/*
 * Before the AML is loaded: code outside methods, and _INI, may use CMOS and a controller that the
 * ECDT names. No _REG runs yet.
 */
void acpi_regions_init_early(void);

/* After _INI, on whose results _REG often depends. Finds the controller, and runs every _REG. */
void acpi_regions_init(void);

/* Takes the events that the controller has queued, if there is one. */
void acpi_drain_ec(void);
