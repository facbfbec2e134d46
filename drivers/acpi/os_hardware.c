/* ACPICA's access to memory, ports and PCI. It gives widths in bits. */
#include "drivers/acpi/tables.h"
#include "drivers/pci/config.h"
#include "kernel/cpu/io.h"
#include "kernel/mm/paging.h"

/* Each GiB that is mapped in small pages costs 2 MiB of page tables. */
#define LARGEST_MAPPING (64 * MIB)

#define LEAF_ADDRESS_SIZES 0x80000008
enum { DEFAULT_ADDRESS_BITS = 36 };

/* AML may take an absent device's all ones for an address. One above this limit would fault. */
static phys_t physical_limit(void)
{
    static unsigned bits;

    if (!bits)
        bits = MAX(cpuid(LEAF_ADDRESS_SIZES, 0).eax & 0x3f, (unsigned)DEFAULT_ADDRESS_BITS);
    return MIN(BIT(bits), DIRECT_MAP_SIZE);
}

void *acpi_os_map_memory(acpi_physical_address address, acpi_size size)
{
    if (size > LARGEST_MAPPING || address > physical_limit() - size)
        return NULL;
    return map_device(address, size, UNCACHED);
}

void acpi_os_unmap_memory(void *mapping, acpi_size size)
{
    (void)mapping;
    (void)size;
}

acpi_status acpi_os_read_memory(acpi_physical_address address, u64 *value, u32 width)
{
    void *mapping = acpi_os_map_memory(address, width / 8);

    if (!mapping)
        return AE_BAD_ADDRESS;
    *value = mmio_read(mapping, width / 8);
    return AE_OK;
}

acpi_status acpi_os_write_memory(acpi_physical_address address, u64 value, u32 width)
{
    void *mapping = acpi_os_map_memory(address, width / 8);

    if (!mapping)
        return AE_BAD_ADDRESS;
    mmio_write(mapping, width / 8, value);
    return AE_OK;
}

acpi_status acpi_os_read_port(acpi_io_address port, u32 *value, u32 width)
{
    *value = port_read(port, width / 8);
    return AE_OK;
}

acpi_status acpi_os_write_port(acpi_io_address port, u32 value, u32 width)
{
    port_write(port, width / 8, value);
    return AE_OK;
}

static struct pci_address pci_address_of(const struct acpi_pci_id *id)
{
    return (struct pci_address){id->segment, id->bus, id->device, id->function};
}

/* AML may ask for 64 bits, or for any offset; the bus takes aligned pieces of up to 4 bytes. */
static unsigned piece_size(u32 offset, u32 width)
{
    unsigned size = MIN(width / 8, 4U);

    return offset % size ? 1 : size;
}

acpi_status acpi_os_read_pci_configuration(struct acpi_pci_id *id, u32 offset, u64 *value,
                                           u32 width)
{
    *value = 0;
    for (unsigned done = 0, size = piece_size(offset, width); done < width / 8; done += size)
        *value |= (u64)pci_read(pci_address_of(id), offset + done, size) << 8 * done;
    return AE_OK;
}

acpi_status acpi_os_write_pci_configuration(struct acpi_pci_id *id, u32 offset, u64 value,
                                            u32 width)
{
    for (unsigned done = 0, size = piece_size(offset, width); done < width / 8; done += size)
        pci_write(pci_address_of(id), offset + done, size, value >> 8 * done);
    return AE_OK;
}
