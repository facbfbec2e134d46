/* The serial ports that firmware names in its SPCR and DBG2 tables. */
#pragma once

/* Adds each 16550 among them that answers: a table often names a port that the board lacks. */
void acpi_consoles_add(void);
