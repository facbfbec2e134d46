/* Taking xHCI controllers from firmware, whose SMM code may drive one to imitate a keyboard. */
#pragma once

#include "drivers/pci/device.h"

/* Takes and halts every controller, now and after each wake. Call it before pci_stop_dma(). */
void xhci_take_all(void);

/* Takes one whose registers answer, turns its SMIs off, and halts it. False if it does not halt. */
bool xhci_take(struct pci_address address, volatile uint32_t *base);
