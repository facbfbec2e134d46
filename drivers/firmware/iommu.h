/* Intel VT-d. Firmware may leave its protection against DMA on, at boot and after a wake. */
#pragma once

#include "drivers/pci/device.h"

/*
 * Turns translation and the protected ranges off in the unit that serves the path's last function,
 * and logs what it changed. False if either stays on, as with disable=iommu.
 */
bool iommu_allow_dma(const struct pci_path *path);
