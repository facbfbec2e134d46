/* The address spaces that ACPICA leaves to its host: CMOS and the embedded controller. */
#pragma once

#include "drivers/acpi/ec.h"
#include "drivers/acpi/tables.h"

#define EC_DEVICE_ID "PNP0C09"

/*
 * Before the AML is loaded: code outside methods, and _INI, may use CMOS and a controller that the
 * ECDT names. No _REG runs yet.
 */
void acpi_regions_init_early(void);

/* After _INI, on whose results _REG often depends. Finds the controller, and runs every _REG. */
void acpi_regions_init(void);

/* The controller in use. Its ports are 0 if there is none. */
struct ec acpi_ec(void);

/* Takes the events that the controller has queued, if there is one. */
void acpi_drain_ec(void);
