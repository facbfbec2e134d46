#include "drivers/console/acpi_uart.h"

#include "drivers/acpi/serial_ports.h"
#include "drivers/console/serial.h"

/* ACPICA names the other types. */
enum { TYPE_INTEL_LPSS = 0x14, ACCESS_32_BIT = 3 };

static void add(struct acpi_serial_port port)
{
    const struct acpi_generic_address *registers = port.registers;
    unsigned type = port.type;
    bool wide = registers->access_width == ACCESS_32_BIT || registers->bit_width == 32;
    struct serial_place place = {wide ? SERIAL_MMIO32 : SERIAL_MMIO, registers->address};

    if (type != ACPI_DBG2_16550_COMPATIBLE && type != ACPI_DBG2_16550_SUBSET &&
        type != ACPI_DBG2_16550_WITH_GAS && type != TYPE_INTEL_LPSS)
        return;
    if (registers->space_id == ACPI_ADR_SPACE_SYSTEM_IO)
        place.bus = SERIAL_IO;
    else if (registers->space_id != ACPI_ADR_SPACE_SYSTEM_MEMORY)
        return;
    serial_console_add(place, port.from_spcr || place.bus != SERIAL_IO ? SPEED_OF_FIRMWARE
                                                                       : SPEED_OF_OPTIONS);
}

void acpi_consoles_add(void)
{
    acpi_for_each_serial_port(add);
}
