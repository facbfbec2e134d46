/* Offsets are those of chapter 9 of the USB 2.0 and 3.2 specifications. */
#include "drivers/usb/descriptors.h"

enum { LENGTH, TYPE };
enum { CONFIGURATION = 2, INTERFACE = 4, ENDPOINT = 5, COMPANION = 0x30 };
enum { CLASS_STORAGE = 8, SUBCLASS_SCSI = 6, PROTOCOL_BULK_ONLY = 0x50, TRANSFER_BULK = 2 };
enum { PACKET_MIN = 8, PACKET_MAX = 1024, BURST_MAX = 15 };

static bool is(const uint8_t *descriptor, uint8_t type, uint8_t length)
{
    return descriptor[TYPE] == type && descriptor[LENGTH] >= length;
}

/* Only the first alternate setting is in force without being chosen. */
static bool is_disk(const uint8_t *interface)
{
    return is(interface, INTERFACE, 9) && interface[3] == 0 && interface[5] == CLASS_STORAGE &&
           interface[6] == SUBCLASS_SCSI && interface[7] == PROTOCOL_BULK_ONLY;
}

/* Returns where it was put, or NULL if it is of no use. */
static struct usb_endpoint *add_endpoint(struct usb_disk_interface *disk, const uint8_t *descriptor)
{
    uint8_t address = descriptor[2] & 0x8f;
    uint16_t packet_size = (descriptor[4] | descriptor[5] << 8) & 0x7ff;
    struct usb_endpoint *endpoint = &disk->endpoints[address >> 7];

    if ((descriptor[3] & 3) != TRANSFER_BULK || !(address & 0xf) || endpoint->address ||
        packet_size < PACKET_MIN || packet_size > PACKET_MAX)
        return NULL;
    *endpoint = (struct usb_endpoint){.address = address, .packet_size = packet_size};
    return endpoint;
}

static bool is_complete(const struct usb_disk_interface *disk)
{
    return disk->endpoints[USB_OUT].address && disk->endpoints[USB_IN].address;
}

bool usb_find_disk_interface(const uint8_t *bytes, size_t size, struct usb_disk_interface *found)
{
    struct usb_endpoint *previous = NULL;
    bool in_disk = false;

    *found = (struct usb_disk_interface){0};
    if (size < 9 || !is(bytes, CONFIGURATION, 9))
        return false;

    const uint8_t *end = bytes + MIN(size, (size_t)(bytes[2] | bytes[3] << 8));

    for (const uint8_t *at = bytes; end - at >= 2 && at[LENGTH] >= 2 && at[LENGTH] <= end - at;
         at += at[LENGTH]) {
        if (at[TYPE] == INTERFACE) {
            if (is_complete(found))
                break;
            in_disk = is_disk(at);
            *found = (struct usb_disk_interface){.configuration = bytes[5],
                                                 .number = in_disk ? at[2] : 0};
        }
        if (previous && is(at, COMPANION, 6))
            previous->burst = MIN(at[2], (uint8_t)BURST_MAX);
        previous = in_disk && is(at, ENDPOINT, 7) ? add_endpoint(found, at) : NULL;
    }
    return is_complete(found);
}
