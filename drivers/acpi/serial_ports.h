/* The serial ports that the SPCR and DBG2 tables name. A board need not have them. */
#pragma once

#include "drivers/acpi/tables.h"

struct acpi_serial_port {
    bool from_spcr;
    unsigned type; /* the two tables share these numbers */
    const struct acpi_generic_address *registers;
};

void acpi_for_each_serial_port(void (*visit)(struct acpi_serial_port port));
