/* Devices that firmware left running can write to RAM, which would look like a stray trace. */
#pragma once

/* Turns bus mastering off in storage, network and USB controllers, now and after each wake. */
void pci_stop_dma(void);
