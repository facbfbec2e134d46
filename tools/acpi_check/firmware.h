/* Firmware's part: a dump has no root table and no addresses, so both are made up. */
#pragma once

#include <stdio.h>

#include "kernel/lib/base.h"

/*
 * Puts the tables that follow one another in `stream` into the board's memory, and returns the
 * RSDP. They must be whole, with one FADT, one DSDT and no FACS among them.
 */
const void *firmware_install_tables(FILE *stream);

/* Whether it would jump there in real mode, whichever FACS it read. */
bool firmware_wakes_at(phys_t vector);
