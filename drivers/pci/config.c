/* The first 256 bytes of segment 0 go through the legacy ports, the rest through the MCFG table. */
#include "drivers/pci/config.h"

#include "drivers/acpi/tables.h"
#include "kernel/cpu/io.h"
#include "kernel/lib/spinlock.h"

enum { PORT_ADDRESS = 0xcf8, PORT_DATA = 0xcfc, LEGACY_SIZE = 256 };
#define ADDRESS_ENABLE BIT(31)

static struct spinlock lock;

static uint32_t function_number(struct pci_address address)
{
    return address.bus << 8 | (address.device & 0x1f) << 3 | (address.function & 7);
}

static bool is_legacy(struct pci_address address, unsigned offset)
{
    return address.segment == 0 && offset < LEGACY_SIZE;
}

static uint16_t select_legacy(struct pci_address address, unsigned offset)
{
    outl(PORT_ADDRESS, ADDRESS_ENABLE | function_number(address) << 8 | (offset & 0xfc));
    return PORT_DATA + offset % 4;
}

static const struct acpi_mcfg_allocation *find_window(struct pci_address address)
{
    const struct acpi_table_mcfg *mcfg;

    for (unsigned i = 0; (mcfg = acpi_find_whole_table(ACPI_SIG_MCFG, i, sizeof(*mcfg))); i++) {
        const char *end = (const char *)mcfg + mcfg->header.length;

        for (const struct acpi_mcfg_allocation *window = (const void *)(mcfg + 1);
             (const char *)(window + 1) <= end; window++)
            if (window->pci_segment == address.segment && window->start_bus_number <= address.bus &&
                address.bus <= window->end_bus_number)
                return window;
    }
    return NULL;
}

static void *map_extended(struct pci_address address, unsigned offset, unsigned size)
{
    const struct acpi_mcfg_allocation *window = offset < PAGE_SIZE ? find_window(address) : NULL;

    if (!window || !window->address)
        return NULL;
    return acpi_os_map_memory(window->address + function_number(address) * PAGE_SIZE + offset,
                              size);
}

uint32_t pci_read(struct pci_address address, unsigned offset, unsigned size)
{
    if (!is_legacy(address, offset)) {
        void *mapped = map_extended(address, offset, size);

        return mapped ? mmio_read(mapped, size) : UINT32_MAX >> (32 - 8 * size);
    }
    spin_lock(&lock);
    uint32_t value = port_read(select_legacy(address, offset), size);

    spin_unlock(&lock);
    return value;
}

void pci_write(struct pci_address address, unsigned offset, unsigned size, uint32_t value)
{
    if (!is_legacy(address, offset)) {
        void *mapped = map_extended(address, offset, size);

        if (mapped)
            mmio_write(mapped, size, value);
        return;
    }
    spin_lock(&lock);
    port_write(select_legacy(address, offset), size, value);
    spin_unlock(&lock);
}
