/* The one USB device that is in use at a time. It is a disk, or is given up at once. */
#pragma once

#include "drivers/usb/descriptors.h"

/* Allocates what a device needs, once. */
bool device_init(void);

/* Gives the device on a port that was just reset its address, and configures it if it is a disk. */
bool device_attach(unsigned port, unsigned speed);

/* Ends whatever is under way. Call it after device_attach(), unless the controller is stopped. */
void device_detach(void);

/* How many logical units the disk has, or 0 after a failure. A card reader has several. */
unsigned device_count_units(void);

/* After a stall the endpoint has been made ready again. After a failure nothing may follow. */
enum transfer { TRANSFER_DONE, TRANSFER_STALLED, TRANSFER_FAILED };

/* `data` is from xhci_allocate(), and has at most 64 KiB. `*size` becomes the bytes moved. */
enum transfer device_transfer(enum usb_direction direction, void *data, size_t *size);
