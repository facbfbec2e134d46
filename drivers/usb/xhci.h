/*
 * One xHCI controller, polled, with one command or transfer under way at a time. After a failure
 * that leaves one under way, only xhci_stop() or disabling the device's slot makes it safe again.
 */
#pragma once

#include "drivers/pci/device.h"

/* A transfer request block: a command, a piece of a transfer, or an event. */
struct trb {
    uint64_t parameter;
    uint32_t status, control;
};

enum trb_type {
    TRB_NORMAL = 1,
    TRB_SETUP,
    TRB_DATA,
    TRB_STATUS,
    TRB_LINK = 6,
    TRB_ENABLE_SLOT = 9,
    TRB_DISABLE_SLOT,
    TRB_ADDRESS_DEVICE,
    TRB_CONFIGURE_ENDPOINT,
    TRB_EVALUATE_CONTEXT,
    TRB_RESET_ENDPOINT = 14,
    TRB_SET_DEQUEUE = 16,
    TRB_TRANSFER_EVENT = 32,
    TRB_COMMAND_EVENT,
};
#define TRB_TYPE(type) ((uint32_t)(type) << 10)

/* How the controller says that a TRB ended. It never gives the first, which is ours. */
enum completion { NO_COMPLETION, COMPLETED, STALLED = 6, SHORT_PACKET = 13 };

struct ring {
    volatile struct trb *trbs; /* a page */
    unsigned next, cycle;
};

/* Finds the registers and allocates what the controller needs, once. It does not start it. */
bool xhci_init(struct pci_address address);

/* Zeroed memory that every controller can reach, for good. `size` is a power of two. */
void *xhci_allocate(size_t size);

/* From any state, such as after a sleep. Call xhci_stop() whether or not it succeeds. */
bool xhci_start(void);

/* Leaves the controller halted and reset, with bus mastering off. */
void xhci_stop(void);

/* False once a command has gone unanswered, or the controller has reported an error of its own. */
bool xhci_is_running(void);

/* Ports count from 1. */
struct xhci_port {
    volatile uint32_t *portsc;
    bool is_usb3;
    unsigned slot_type;
};

unsigned xhci_port_count(void);
struct xhci_port xhci_port(unsigned number);

/* In 32-bit words. */
size_t xhci_context_size(void);
void xhci_set_device_context(unsigned slot, const void *context);

void ring_clear(struct ring *ring);

/* Where the next TRB will go, with the cycle bit, as the controller takes such an address. */
phys_t ring_position(const struct ring *ring);

/* `what` ends the sentence "the controller could not ...". `slot` may be NULL. */
bool xhci_command(struct trb command, const char *what, unsigned *slot);

/* Runs `count` TRBs, of which the last asks for an event. `missing` gets the bytes not moved. */
enum completion xhci_transfer(unsigned slot, unsigned endpoint, struct ring *ring,
                              const struct trb *trbs, size_t count, size_t *missing);
