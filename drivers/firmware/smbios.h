/* The names that SMBIOS gives the firmware and the board. */
#pragma once

#include "kernel/lib/base.h"

/* Firmware's own text, or "unknown". */
struct smbios_names {
    const char *firmware_vendor, *firmware_version, *firmware_date;
    const char *system_vendor, *system_product, *system_uuid;
    const char *board_vendor, *board_product;
};

/* `efi_system_table` is 0 under BIOS. */
void smbios_init(phys_t efi_system_table);
const struct smbios_names *smbios_names(void);
