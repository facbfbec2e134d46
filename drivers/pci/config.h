/* PCI configuration space. */
#pragma once

#include "kernel/lib/base.h"

/* Offsets in the header. PCI_CLASS is 16 bits: the class, above the subclass. */
enum { PCI_VENDOR = 0x00, PCI_DEVICE = 0x02, PCI_COMMAND = 0x04, PCI_STATUS = 0x06 };
enum { PCI_INTERFACE = 0x09, PCI_CLASS = 0x0a, PCI_HEADER_TYPE = 0x0e, PCI_BAR_0 = 0x10 };
enum { PCI_CLASS_BRIDGE = 0x0604, PCI_BRIDGE_BUSES = 0x18 };
enum { PCI_DECODE_IO = 1, PCI_DECODE_MEMORY = 2, PCI_BUS_MASTER = 4 };
enum { PCI_VENDOR_INTEL = 0x8086, PCI_VENDOR_NONE = 0xffff };

struct pci_address {
    uint16_t segment;
    uint8_t bus, device, function;
};

#define PCI_FORMAT "%02x:%02x.%u"
#define PCI_ARGS(address) (address).bus, (address).device, (address).function

/* Where a range of buses has its configuration space in memory. `base` is that of bus 0. */
struct pci_window {
    phys_t base;
    uint16_t segment;
    uint8_t first_bus, last_bus;
};

/* Without a window, only the first 256 bytes of each function on segment 0 can be reached. */
void pci_add_window(struct pci_window window);

/* `size` is 1, 2 or 4, and divides `offset`. What cannot be reached reads as all ones. */
uint32_t pci_read(struct pci_address address, unsigned offset, unsigned size);
void pci_write(struct pci_address address, unsigned offset, unsigned size, uint32_t value);
