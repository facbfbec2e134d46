#include "drivers/usb/device.h"

#include "drivers/usb/error.h"
#include "drivers/usb/ports.h"
#include "drivers/usb/wait.h"
#include "drivers/usb/xhci.h"
#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"

/* A request's type and number, as the first two bytes of its setup packet. */
enum request {
    CLEAR_ENDPOINT_HALT = 0x0102,
    GET_DESCRIPTOR = 0x0680,
    SET_CONFIGURATION = 0x0900,
    GET_MAX_LUN = 0xfea1,
};
enum { DEVICE_DESCRIPTOR = 0x100, CONFIGURATION_DESCRIPTOR = 0x200, UNITS_MAX = 16 };

/* The controller numbers a device's contexts: its slot, the control endpoint, and the others. */
enum { SLOT_CONTEXT, CONTROL_ENDPOINT };
enum { TYPE_BULK_OUT = 2, TYPE_CONTROL = 4, TYPE_BULK_IN = 6, RETRIES = 3 };

#define TRB_INTERRUPT_IF_SHORT BIT(2)
#define TRB_INTERRUPT BIT(5)
#define TRB_IMMEDIATE BIT(6)
#define TRB_IN BIT(16)
#define SETUP_WITH_DATA_IN (3 << 16)
#define ADDRESS_RECOVERY (10 * MILLISECOND)

static uint32_t *input, *output; /* the contexts that we give, and that the controller keeps */
static uint8_t *reply;           /* a page */
static struct ring control_ring, bulk_rings[2];

static unsigned slot, port, speed;
static struct usb_disk_interface disk;

bool device_init(void)
{
    return ((input = xhci_allocate(PAGE_SIZE)) && (output = xhci_allocate(PAGE_SIZE)) &&
            (reply = xhci_allocate(PAGE_SIZE)) && (control_ring.trbs = xhci_allocate(PAGE_SIZE)) &&
            (bulk_rings[USB_OUT].trbs = xhci_allocate(PAGE_SIZE)) &&
            (bulk_rings[USB_IN].trbs = xhci_allocate(PAGE_SIZE))) ||
           usb_fail("no memory is free below 4 GiB");
}

static bool command(enum trb_type type, unsigned endpoint, uint64_t parameter, const char *what)
{
    return xhci_command((struct trb){parameter, 0, TRB_TYPE(type) | endpoint << 16 | slot << 24},
                        what, NULL);
}

/* The input starts with a context whose second word says which of the others are given. */
static uint32_t *add_context(unsigned number)
{
    input[1] |= BIT(number);
    return input + (number + 1) * xhci_context_size();
}

static void add_slot(unsigned last_endpoint)
{
    uint32_t *context = add_context(SLOT_CONTEXT);

    context[0] = speed << 20 | last_endpoint << 27;
    context[1] = port << 16;
}

static unsigned number_of(struct usb_endpoint endpoint)
{
    return endpoint.address ? (endpoint.address & 0xf) * 2 + (endpoint.address >> 7)
                            : CONTROL_ENDPOINT;
}

static void add_endpoint(struct usb_endpoint endpoint, unsigned type, const struct ring *ring)
{
    uint32_t *context = add_context(number_of(endpoint));

    context[1] = RETRIES << 1 | type << 3 | endpoint.burst << 8 | endpoint.packet_size << 16;
    context[2] = ring_position(ring);
    context[4] = type == TYPE_CONTROL ? 8 : 3 * KIB; /* the average transfer that xHCI advises */
}

static bool give_input(enum trb_type type, const char *what)
{
    bool done = command(type, 0, virt_to_phys(input), what);

    memset(input, 0, PAGE_SIZE);
    return done;
}

static enum transfer run(unsigned endpoint, struct ring *ring, const struct trb *trbs, size_t count,
                         size_t *missing)
{
    enum completion code = xhci_transfer(slot, endpoint, ring, trbs, count, missing);

    if (code == COMPLETED || code == SHORT_PACKET)
        return TRANSFER_DONE;
    if (code == NO_COMPLETION) {
        usb_fail("the device did not answer");
    } else if (code != STALLED) {
        usb_fail("a transfer failed (completion code %u)", code);
    } else if (command(TRB_RESET_ENDPOINT, endpoint, 0, "reset an endpoint") &&
               command(TRB_SET_DEQUEUE, endpoint, ring_position(ring), "skip a transfer")) {
        usb_fail("the device refused a request");
        return TRANSFER_STALLED;
    }
    return TRANSFER_FAILED;
}

/* Up to `size` bytes come back in `reply`, and zeros follow them. */
static enum transfer request(enum request what, uint16_t value, uint16_t index, uint16_t size)
{
    uint64_t setup = what | (uint64_t)value << 16 | (uint64_t)index << 32 | (uint64_t)size << 48;
    struct trb trbs[3] = {
        {setup, sizeof(setup),
         TRB_TYPE(TRB_SETUP) | TRB_IMMEDIATE | (size ? SETUP_WITH_DATA_IN : 0)},
        {virt_to_phys(reply), size, TRB_TYPE(TRB_DATA) | TRB_IN},
    };
    size_t count = size ? 3 : 2, missing;

    trbs[count - 1] =
        (struct trb){.control = TRB_TYPE(TRB_STATUS) | TRB_INTERRUPT | (size ? 0 : TRB_IN)};
    memset(reply, 0, PAGE_SIZE);
    return run(CONTROL_ENDPOINT, &control_ring, trbs, count, &missing);
}

static bool get_descriptor(uint16_t which, uint16_t size)
{
    return request(GET_DESCRIPTOR, which, 0, size) == TRANSFER_DONE;
}

/* Only at full speed is the size of a control packet not fixed: the device's first 8 bytes tell. */
static bool set_address(void)
{
    struct usb_endpoint control = {.packet_size = speed == SPEED_FULL   ? 8
                                                  : speed == SPEED_HIGH ? 64
                                                                        : 512};

    xhci_set_device_context(slot, memset(output, 0, PAGE_SIZE));
    ring_clear(&control_ring);
    add_slot(CONTROL_ENDPOINT);
    add_endpoint(control, TYPE_CONTROL, &control_ring);
    if (!give_input(TRB_ADDRESS_DEVICE, "address the device"))
        return false;
    usb_delay(ADDRESS_RECOVERY);
    if (!get_descriptor(DEVICE_DESCRIPTOR, 8))
        return false;
    if (speed != SPEED_FULL || reply[7] == control.packet_size)
        return true;
    control.packet_size = reply[7];
    add_endpoint(control, TYPE_CONTROL, &control_ring);
    return give_input(TRB_EVALUATE_CONTEXT, "set the size of control packets");
}

/* Some devices fail if they are asked for more than they have, so the length is read first. */
static bool find_disk(void)
{
    if (!get_descriptor(DEVICE_DESCRIPTOR, 18) || !get_descriptor(CONFIGURATION_DESCRIPTOR, 9))
        return false;

    size_t size = MIN((size_t)(reply[2] | reply[3] << 8), PAGE_SIZE);

    return get_descriptor(CONFIGURATION_DESCRIPTOR, size) &&
           (usb_find_disk_interface(reply, size, &disk) || usb_fail("the device is no disk"));
}

static bool configure(void)
{
    struct usb_endpoint out = disk.endpoints[USB_OUT], in = disk.endpoints[USB_IN];

    ring_clear(&bulk_rings[USB_OUT]);
    ring_clear(&bulk_rings[USB_IN]);
    add_slot(MAX(number_of(out), number_of(in)));
    add_endpoint(out, TYPE_BULK_OUT, &bulk_rings[USB_OUT]);
    add_endpoint(in, TYPE_BULK_IN, &bulk_rings[USB_IN]);
    return give_input(TRB_CONFIGURE_ENDPOINT, "set the endpoints up") &&
           request(SET_CONFIGURATION, disk.configuration, 0, 0) == TRANSFER_DONE;
}

bool device_attach(unsigned port_number, unsigned port_speed)
{
    struct trb enable = {.control = TRB_TYPE(TRB_ENABLE_SLOT) | xhci_port(port_number).slot_type
                                                                    << 16};

    slot = 0;
    port = port_number;
    speed = port_speed;
    if (speed == SPEED_LOW)
        return usb_fail("the device is no disk");
    return xhci_command(enable, "enable a slot", &slot) && set_address() && find_disk() &&
           configure();
}

void device_detach(void)
{
    if (slot && xhci_is_running())
        command(TRB_DISABLE_SLOT, 0, 0, "disable a slot");
}

/* A disk with one unit may refuse the question. */
unsigned device_count_units(void)
{
    if (request(GET_MAX_LUN, 0, disk.number, 1) == TRANSFER_FAILED)
        return 0;
    return reply[0] < UNITS_MAX ? reply[0] + 1 : 1;
}

enum transfer device_transfer(enum usb_direction direction, void *data, size_t *size)
{
    struct usb_endpoint endpoint = disk.endpoints[direction];
    struct trb trb = {virt_to_phys(data), *size,
                      TRB_TYPE(TRB_NORMAL) | TRB_INTERRUPT | TRB_INTERRUPT_IF_SHORT};
    size_t missing;
    enum transfer result = run(number_of(endpoint), &bulk_rings[direction], &trb, 1, &missing);

    *size -= MIN(missing, *size);
    if (result == TRANSFER_STALLED &&
        request(CLEAR_ENDPOINT_HALT, 0, endpoint.address, 0) != TRANSFER_DONE)
        return TRANSFER_FAILED;
    return result;
}
