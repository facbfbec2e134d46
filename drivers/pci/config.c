/* The first 256 bytes of segment 0 go through the legacy ports, the rest through a window. */
#include "drivers/pci/config.h"

#include "kernel/cpu/io.h"
#include "kernel/lib/spinlock.h"
#include "kernel/mm/paging.h"

enum { PORT_ADDRESS = 0xcf8, PORT_DATA = 0xcfc, LEGACY_SIZE = 256, WINDOWS_MAX = 256 };
#define ADDRESS_ENABLE BIT(31)

static struct spinlock lock;
static struct pci_window windows[WINDOWS_MAX];
static size_t window_count;

void pci_add_window(struct pci_window window)
{
    if (window_count < WINDOWS_MAX)
        windows[window_count++] = window;
}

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

static void *map_extended(struct pci_address address, unsigned offset, unsigned size)
{
    for (const struct pci_window *w = windows; offset < PAGE_SIZE && w < windows + window_count;
         w++)
        if (w->segment == address.segment && w->first_bus <= address.bus &&
            address.bus <= w->last_bus)
            return map_device(w->base + function_number(address) * PAGE_SIZE + offset, size,
                              UNCACHED);
    return NULL;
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
