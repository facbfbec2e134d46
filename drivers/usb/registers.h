/* An xHCI controller's registers, as indices of 32-bit words. Names are the specification's. */
#pragma once

#include "kernel/lib/base.h"

/* As much of the BAR as is mapped. Intel's is this large, and no other puts a register beyond. */
#define XHCI_MAPPED_SIZE (64 * KIB)

enum { CAPLENGTH, HCSPARAMS1, HCSPARAMS2, HCCPARAMS1 = 4, DBOFF, RTSOFF };
#define HCCPARAMS1_CSZ BIT(2)

enum { USBCMD, USBSTS, PAGESIZE, CRCR = 6, DCBAAP = 12, CONFIG = 14, FIRST_PORTSC = 0x100 };
#define USBCMD_RUN BIT(0)
#define USBCMD_HCRST BIT(1)
#define USBCMD_INTERRUPTS (BIT(2) | BIT(3) | BIT(10))
#define USBSTS_HCH BIT(0)
#define USBSTS_HSE BIT(2)
#define USBSTS_CNR BIT(11)
#define USBSTS_HCE BIT(12)

/* Of the first interrupter, from the start of the runtime registers. */
enum { ERSTSZ = 10, ERSTBA = 12, ERDP = 14 };
#define ERDP_EHB BIT(3)

enum xhci_capability { CAPABILITY_LEGACY = 1, CAPABILITY_PROTOCOL = 2 };

static inline volatile uint32_t *xhci_operational(volatile uint32_t *base)
{
    return base + (base[CAPLENGTH] & 0xff) / 4;
}

/* The index of the next extended capability `id` after the one at `after`, or 0. Start with 0. */
static inline size_t xhci_find_capability(const volatile uint32_t *base, size_t after,
                                          enum xhci_capability id)
{
    size_t at = after, step = after ? base[after] >> 8 & 0xff : base[HCCPARAMS1] >> 16;

    for (; step && (at += step) + 4 <= XHCI_MAPPED_SIZE / 4; step = base[at] >> 8 & 0xff)
        if ((base[at] & 0xff) == id)
            return at;
    return 0;
}
