#include "drivers/console/acpi_uart.h"

#include "drivers/acpi/tables.h"
#include "drivers/console/serial.h"

/* The two tables share these numbers. ACPICA names the others. */
enum { TYPE_INTEL_LPSS = 0x14, ACCESS_32_BIT = 3 };

static void add(unsigned type, const struct acpi_generic_address *registers, bool firmware_uses_it)
{
    bool wide = registers->access_width == ACCESS_32_BIT || registers->bit_width == 32;
    struct serial_place place = {wide ? SERIAL_MMIO32 : SERIAL_MMIO, registers->address};

    if (type != ACPI_DBG2_16550_COMPATIBLE && type != ACPI_DBG2_16550_SUBSET &&
        type != ACPI_DBG2_16550_WITH_GAS && type != TYPE_INTEL_LPSS)
        return;
    if (registers->space_id == ACPI_ADR_SPACE_SYSTEM_IO)
        place.bus = SERIAL_IO;
    else if (registers->space_id != ACPI_ADR_SPACE_SYSTEM_MEMORY)
        return;
    serial_console_add(place, firmware_uses_it || place.bus != SERIAL_IO ? SPEED_OF_FIRMWARE
                                                                         : SPEED_OF_OPTIONS);
}

static void add_debug_ports(const struct acpi_table_dbg2 *table)
{
    uint64_t offset = table->info_offset;

    for (uint32_t i = 0; i < table->info_count; i++) {
        const struct acpi_dbg2_device *device = (const void *)((const char *)table + offset);

        if (offset + sizeof(*device) > table->header.length || device->length < sizeof(*device) ||
            (offset += device->length) > table->header.length)
            return;
        if (device->port_type == ACPI_DBG2_SERIAL_PORT && device->register_count &&
            device->base_address_offset + sizeof(struct acpi_generic_address) <= device->length)
            add(device->port_subtype,
                (const void *)((const char *)device + device->base_address_offset), false);
    }
}

void acpi_consoles_add(void)
{
    const struct acpi_table_spcr *spcr = acpi_find_table(ACPI_SIG_SPCR);
    const struct acpi_table_dbg2 *dbg2 = acpi_find_table(ACPI_SIG_DBG2);

    if (spcr && spcr->header.length >= sizeof(*spcr))
        add(spcr->interface_type, &spcr->serial_port, true);
    if (dbg2 && dbg2->header.length >= sizeof(*dbg2))
        add_debug_ports(dbg2);
}
