/* Finding a disk in a USB device's configuration descriptor. Needs no hardware. */
#pragma once

#include "kernel/lib/base.h"

struct usb_endpoint {
    uint8_t address; /* 1 to 15, plus 0x80 if it sends to the host */
    uint8_t burst;   /* packets at a time, less one */
    uint16_t packet_size;
};

enum usb_direction { USB_OUT, USB_IN };

/* An interface that takes SCSI commands by the bulk-only transport. */
struct usb_disk_interface {
    uint8_t configuration, number;
    struct usb_endpoint endpoints[2]; /* by direction */
};

/* Finds the first that has a usable bulk endpoint each way. Safe on any bytes. */
bool usb_find_disk_interface(const uint8_t *bytes, size_t size, struct usb_disk_interface *found);
