/* What drives.c needs from each kind of storage controller. */
#pragma once

#include "drivers/pci/device.h"
#include "kernel/lib/text.h"
#include "kernel/time/clock.h"
#include "kernel/time/watchdog.h"

struct controller {
    const struct controller_kind *kind;
    struct pci_address address;
    struct pci_path path;
    volatile uint32_t *registers;
    phys_t memory;         /* DMA_PAGES of its own, below 4 GiB */
    uint32_t ports_seen;   /* AHCI: those that have had a link */
    uint32_t ports_failed; /* AHCI: those that are left alone */
    bool given_up, is_stopped;
    char said[64]; /* the latest outcome in the log */
};

enum { DMA_PAGES = 2 };

struct controller_kind {
    const char *name;
    uint16_t class;
    uint8_t interface, bar;
    size_t registers_size;
    /* Whether firmware has left it so that its drives can be stopped without starting it. */
    bool (*is_running)(const struct controller *controller);
    /* Returns how many drives it stopped. It reports any other with drive_failed(). */
    unsigned (*stop)(struct controller *controller);
};

extern const struct controller_kind nvme_kind, ahci_kind;

/* `port` is NO_PORT for the whole controller, which is then left alone for the rest of the run. */
enum { NO_PORT = -1 };
void drive_failed(struct controller *controller, int port, const char *problem);

/*
 * Lets the controller reach its memory, which is cleared; drives.c takes that away again. False if
 * VT-d stays in the way.
 */
bool controller_allow_dma(struct controller *controller);

/* A drive can take longer than the watchdogs allow for a step. */
#define drive_await(condition, timeout) poll_until((watchdog_feed(), condition), timeout)
