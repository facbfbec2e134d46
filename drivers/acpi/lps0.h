/* Low-power S0 idle, as firmware describes it: the LPS0 device's _DSM, and the LPIT. */
#pragma once

#include "drivers/acpi/tables.h"

/* The LPS0 device, or NULL. `functions` gets a bit for each function that its _DSM offers. */
acpi_handle lps0_find(uint8_t *functions);

/* Tell firmware that the screen is off and the CPUs will idle, and the reverse. False if nothing
 * ran. */
bool lps0_enter(void);
void lps0_exit(void);

/* The LPIT's enabled entry with that index, or NULL. */
const struct acpi_lpit_native *lpit_entry(unsigned index);

/* The counter of the time in which the chipset asserted SLP_S0. False if the LPIT names none. */
bool lpit_read_slp_s0(uint64_t *count);
