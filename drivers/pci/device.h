/* Finding the functions on PCI segment 0, and setting one up again after a sleep. */
#pragma once

#include "drivers/pci/config.h"

enum { PCI_HEADER_WORDS = 16, PCI_DEPTH_MAX = 8 };

/*
 * Moves `at` on to the next function that is present, from `at` itself. False after the last.
 * `buses` says for each bus whether to try it; NULL stands for all.
 */
bool pci_find_function(struct pci_address *at, const bool *buses);

#define for_each_pci_function_on(at, buses) \
    for (struct pci_address at = {0}; pci_find_function(&(at), buses); (at).function++)

/* Every bus is tried, since a server's other root buses lie behind no bridge. */
#define for_each_pci_function(at) for_each_pci_function_on (at, NULL)

/* The address in a memory BAR of 32 or 64 bits, or 0 if the BAR is for ports. */
phys_t pci_memory_bar(struct pci_address address, unsigned index);

/* Whether it is present, in D0, and decodes memory, so that its registers may be read. */
bool pci_memory_answers(struct pci_address address);

void pci_set_bus_master(struct pci_address address, bool on);

/* A function and the bridges above it, from the root down. A sleep loses their addresses. */
struct pci_path {
    size_t depth;
    struct pci_saved {
        struct pci_address address;
        uint32_t header[PCI_HEADER_WORDS];
        uint16_t express_control;
    } functions[PCI_DEPTH_MAX];
};

/*
 * Only reads. `command` holds the PCI_DECODE_* and PCI_BUS_MASTER bits that pci_path_restore() is
 * to add to firmware's, since firmware enables only what it uses itself.
 */
void pci_path_save(struct pci_path *path, struct pci_address address, uint16_t command);

/* Whether each function still answers at the addresses that it had. It only reads. */
bool pci_path_is_intact(const struct pci_path *path);

/*
 * Puts each function in D0 and gives it its addresses back. The last one is left with bus
 * mastering off, because it may hold old pointers into RAM. False if one is absent or is another
 * device, after `patience_ns` for its link to come up.
 */
bool pci_path_restore(const struct pci_path *path, uint64_t patience_ns);
