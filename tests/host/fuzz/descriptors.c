// Built with: drivers/usb/descriptors.c
/* Any configuration descriptor: what is found in it must be safe to give to the controller. */
#include "drivers/usb/descriptors.h"

#include "tests/host/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct usb_disk_interface disk;

    if (!usb_find_disk_interface(data, size, &disk))
        return 0;
    for (unsigned direction = USB_OUT; direction <= USB_IN; direction++) {
        struct usb_endpoint endpoint = disk.endpoints[direction];

        assert(endpoint.address >> 4 == direction << 3 && endpoint.address & 0xf);
        assert(endpoint.packet_size >= 8 && endpoint.packet_size <= 1024 && endpoint.burst < 16);
    }
    return 0;
}
