/* Firmware's part: a dump has no root table and no addresses, so both are made up. */
#pragma once

#include <stdio.h>

/*
 * Puts the tables that follow one another in `stream` into the board's memory, and returns the
 * RSDP. They must be whole, with one FADT, one DSDT and no FACS among them.
 */
const void *firmware_install_tables(FILE *stream);

/* What the kernel has put in the FACS. */
unsigned firmware_waking_vector(void);
