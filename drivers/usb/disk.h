/* A USB disk: SCSI commands over the bulk-only transport. Only stick.c may use this. */
#pragma once

#include "drivers/pci/config.h"
#include "drivers/usb/descriptors.h"

#define DISK_TRANSFER_MAX (64 * KIB)

/* Allocates all that the driver needs, once. Returns the buffer of every command's data, or NULL.
 */
void *disk_init(struct pci_address controller, unsigned likely_port);

/*
 * Starts the controller, and offers `is_wanted` each disk with sectors of 512 bytes until it takes
 * one. Call disk_close() whether or not it succeeds.
 */
bool disk_open(bool (*is_wanted)(void));

/* Runs a 10-byte command on `count` sectors. After a failure of the transport, all others fail. */
bool disk_transfer(uint8_t operation, enum usb_direction direction, uint32_t first, size_t count);

/* Gives the disk time to finish if it was `written`, and stops the controller. */
void disk_close(bool written);
