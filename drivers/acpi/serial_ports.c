#include "drivers/acpi/serial_ports.h"

static void visit_debug_ports(const struct acpi_table_dbg2 *table,
                              void (*visit)(struct acpi_serial_port port))
{
    uint64_t offset = table->info_offset;

    for (uint32_t i = 0; i < table->info_count; i++) {
        const struct acpi_dbg2_device *device = (const void *)((const char *)table + offset);

        if (offset + sizeof(*device) > table->header.length || device->length < sizeof(*device) ||
            (offset += device->length) > table->header.length)
            return;
        if (device->port_type == ACPI_DBG2_SERIAL_PORT && device->register_count &&
            device->base_address_offset + sizeof(struct acpi_generic_address) <= device->length)
            visit((struct acpi_serial_port){
                false, device->port_subtype,
                (const void *)((const char *)device + device->base_address_offset)});
    }
}

void acpi_for_each_serial_port(void (*visit)(struct acpi_serial_port port))
{
    const struct acpi_table_spcr *spcr = acpi_find_table(ACPI_SIG_SPCR);
    const struct acpi_table_dbg2 *dbg2 = acpi_find_table(ACPI_SIG_DBG2);

    /* Not the size of ACPICA's structure, which grows with each revision of the table. */
    if (spcr && spcr->header.length >= offsetof(struct acpi_table_spcr, interrupt_type))
        visit((struct acpi_serial_port){true, spcr->interface_type, &spcr->serial_port});
    if (dbg2 && dbg2->header.length >= sizeof(*dbg2))
        visit_debug_ports(dbg2, visit);
}
