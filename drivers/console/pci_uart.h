/* Serial ports on PCI segment 0. S3 takes their addresses, and the bridges' windows to them. */
#pragma once

#include "drivers/pci/device.h"
#include "kernel/options/console_spec.h"

enum { LPSS_PRIVATE_WORDS = 64 };

struct pci_uart {
    struct pci_path path; /* of depth 0 for a port that is not on PCI */

    /* The clock and reset registers of Intel's low-power ports. */
    volatile uint32_t *lpss;
    uint32_t lpss_saved[LPSS_PRIVATE_WORDS];
};

/* Between a function and its SERIAL_PCI place. */
struct pci_address pci_address_of(struct serial_place place);
struct serial_place pci_place_of(struct pci_address function);

/* Gives each function whose class is a 16550 or a successor, as a SERIAL_PCI place. */
void pci_for_each_uart(void (*visit)(struct serial_place place));

/*
 * Fills a zeroed `uart` if `place` is a PCI function or lies in one, and turns `place` into that of
 * the registers. False if it names a function that is absent, of another class, or has no address.
 */
bool pci_uart_claim(struct pci_uart *uart, struct serial_place *place);

/* False if a function on the path does not answer. */
bool pci_uart_restore(const struct pci_uart *uart);
