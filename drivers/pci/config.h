/* PCI configuration space. */
#pragma once

#include "kernel/lib/base.h"

struct pci_address {
    uint16_t segment;
    uint8_t bus, device, function;
};

/* `size` is 1, 2 or 4, and divides `offset`. What cannot be reached reads as all ones. */
uint32_t pci_read(struct pci_address address, unsigned offset, unsigned size);
void pci_write(struct pci_address address, unsigned offset, unsigned size, uint32_t value);
