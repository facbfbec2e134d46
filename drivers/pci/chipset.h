/* Which Intel host bridge and chipset (PCH) this is, and where their registers are. */
#pragma once

#include "drivers/pci/config.h"

/* Each names a layout of registers. */
enum chipset_trait {
    HOST_440FX = 1 << 0,
    HOST_Q35 = 1 << 1,
    HOST_CLIENT = 1 << 2, /* Core processors, from Sandy Bridge on */
    HOST_SMRAMC = 1 << 3, /* those of them, up to Comet Lake, that have SMRAM below 1 MiB */
    PCH_RCBA = 1 << 4,    /* ICH9, and the 6 to 9 series */
    PCH_100 = 1 << 5,     /* the 100 and 200 series, and their rebrands */
    PCH_300 = 1 << 6,     /* the 300 series and later */

    HOST_ANY = HOST_440FX | HOST_Q35 | HOST_CLIENT,
    PCH_ANY = PCH_RCBA | PCH_100 | PCH_300,
};

/* A function of device 00:1f. */
enum { PCH_LPC = 0, PCH_PMC = 2, PCH_SMBUS = 4, PCH_SPI = 5 };
#define PCH_FUNCTION(number) ((struct pci_address){.device = 0x1f, .function = (number)})

/* By device ID. A part that the table does not know has no trait. */
unsigned chipset_traits(void);

/* The root complex's registers, or 0. */
phys_t chipset_rcba(void);

/* The TCO timer's ports, or 0. `pm_base` is the FADT's PM1a event block. */
uint16_t chipset_tco_base(uint16_t pm_base);
