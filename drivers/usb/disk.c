#include "drivers/usb/disk.h"

#include "drivers/usb/device.h"
#include "drivers/usb/error.h"
#include "drivers/usb/ports.h"
#include "drivers/usb/wait.h"
#include "drivers/usb/xhci.h"
#include "kernel/lib/string.h"
#include "kernel/record/marked.h"

enum { TEST_UNIT_READY, REQUEST_SENSE = 0x03, INQUIRY = 0x12, READ_CAPACITY = 0x25 };
enum { SYNCHRONIZE_CACHE = 0x35, FIRST_LONG_OPERATION = 0x20 };
enum { SENSE_SIZE = 18, INQUIRY_SIZE = 36, CAPACITY_SIZE = 8, DIRECT_ACCESS_DEVICE = 0 };
enum { KEY_NOT_READY = 2, KEY_UNIT_ATTENTION = 6, CODE_NO_MEDIUM = 0x3a };
enum { COMMAND_SIGNATURE = 0x43425355, STATUS_SIGNATURE = 0x53425355, STATUS_FAILED = 1 };

#define SETTLE_TIME SECOND
#define READY_TIMEOUT (30 * SECOND)
#define READY_INTERVAL (50 * MILLISECOND)

struct PACKED command_wrapper {
    uint32_t signature, tag, data_size;
    uint8_t flags, unit, command_size, command[16];
};

struct PACKED status_wrapper {
    uint32_t signature, tag, residue;
    uint8_t status;
};

static uint8_t *buffer;
static void *wrapper;
static unsigned port, unit;
static uint32_t tag;
static bool (*wanted)(void);
static bool cannot_synchronize;
static struct {
    uint8_t key, code;
} sense;

/* Once a command is left unfinished, the disk could take the next one for that command's data. */
static bool in_step;

void *disk_init(struct pci_address controller, unsigned likely_port)
{
    port = likely_port;
    if (xhci_init(controller) && device_init() &&
        !((wrapper = xhci_allocate(PAGE_SIZE)) && (buffer = xhci_allocate(DISK_TRANSFER_MAX))))
        usb_fail("no memory is free below 4 GiB");
    return buffer;
}

static bool is_status(const struct status_wrapper *status, size_t size)
{
    return size == sizeof(*status) && status->signature == STATUS_SIGNATURE && status->tag == tag;
}

/* A disk may stall, or send an empty packet, before its status. */
static const struct status_wrapper *receive_status(void)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        size_t size = sizeof(struct status_wrapper);
        enum transfer result = device_transfer(USB_IN, memset(wrapper, 0, size), &size);

        if (result == TRANSFER_FAILED)
            return NULL;
        if (result == TRANSFER_DONE && is_status(wrapper, size))
            return wrapper;
        if (result == TRANSFER_DONE && size)
            break;
    }
    usb_fail("the disk did not give its command's status");
    return NULL;
}

/* Whether the disk carried it out. The residue that a disk reports can be wrong, and is ignored. */
static bool exchange(const uint8_t command[10], enum usb_direction direction, size_t *size)
{
    struct command_wrapper *sent = wrapper;
    size_t sent_size = sizeof(*sent);

    if (!in_step)
        return false;
    in_step = false;
    *sent = (struct command_wrapper){
        .signature = COMMAND_SIGNATURE,
        .tag = ++tag,
        .data_size = *size,
        .flags = *size && direction == USB_IN ? 0x80 : 0,
        .unit = unit,
        .command_size = command[0] < FIRST_LONG_OPERATION ? 6 : 10,
    };
    memcpy(sent->command, command, sent->command_size);
    if (direction == USB_IN)
        memset(buffer, 0, *size); /* what an earlier command left must not pass for an answer */
    if (device_transfer(USB_OUT, sent, &sent_size) != TRANSFER_DONE ||
        (*size && device_transfer(direction, buffer, size) == TRANSFER_FAILED))
        return false;

    const struct status_wrapper *status = (const void *)buffer;

    if (direction == USB_IN && is_status(status, *size))
        *size = 0; /* it came in place of the data */
    else if (!(status = receive_status()))
        return false;
    in_step = status->status <= STATUS_FAILED;
    return !status->status || usb_fail("the disk failed command %#x", command[0]);
}

/* After a failure that the disk reports, `sense` says why. */
static bool run(const uint8_t command[10], enum usb_direction direction, size_t *size)
{
    sense.key = sense.code = 0;
    if (exchange(command, direction, size))
        return true;
    if (!exchange((uint8_t[10]){REQUEST_SENSE, [4] = SENSE_SIZE}, USB_IN, &(size_t){SENSE_SIZE}))
        return false;
    sense.key = buffer[2] & 0xf;
    sense.code = buffer[12];
    return usb_fail("%s (sense key %#x, code %#x)", usb_error(), sense.key, sense.code);
}

static bool wait_until_ready(void)
{
    struct deadline deadline = deadline_in(READY_TIMEOUT);

    while (!run((uint8_t[10]){TEST_UNIT_READY}, USB_OUT, &(size_t){0})) {
        if ((sense.key != KEY_UNIT_ATTENTION && sense.key != KEY_NOT_READY) ||
            sense.code == CODE_NO_MEDIUM || deadline_passed(deadline))
            return false;
        usb_delay(READY_INTERVAL);
    }
    return true;
}

static bool unit_is_usable(void)
{
    if (!run((uint8_t[10]){INQUIRY, [4] = INQUIRY_SIZE}, USB_IN, &(size_t){INQUIRY_SIZE}))
        return false;
    if (buffer[0] != DIRECT_ACCESS_DEVICE)
        return usb_fail("the device is no disk");
    if (!wait_until_ready() || !run((uint8_t[10]){READ_CAPACITY}, USB_IN, &(size_t){CAPACITY_SIZE}))
        return false;
    return __builtin_bswap32(((const uint32_t *)buffer)[1]) == SECTOR_SIZE ||
           usb_fail("the disk's sectors do not have 512 bytes");
}

static bool try_device(unsigned number, unsigned speed)
{
    if (device_attach(number, speed)) {
        usb_delay(SETTLE_TIME);

        unsigned units = device_count_units();

        in_step = true;
        for (unit = 0; unit < units && in_step; unit++)
            if (unit_is_usable() && wanted())
                return true;
    }
    in_step = false;
    device_detach();
    return false;
}

bool disk_open(bool (*is_wanted)(void))
{
    wanted = is_wanted;
    return xhci_start() && (ports_search(&port, try_device) ||
                            usb_fail("the stick was not found; %s", usb_error()));
}

bool disk_transfer(uint8_t operation, enum usb_direction direction, uint32_t first, size_t count)
{
    uint8_t command[10] = {operation, 0, first >> 24, first >> 16, first >> 8, first, 0, 0, count};
    size_t size = count * SECTOR_SIZE;

    return run(command, direction, &size) &&
           (size == count * SECTOR_SIZE || usb_fail("the disk moved only %zu bytes", size));
}

/* Sticks are seldom asked to empty their cache: one may refuse, or hang. */
void disk_close(bool written)
{
    if (written && in_step && !cannot_synchronize) {
        run((uint8_t[10]){SYNCHRONIZE_CACHE}, USB_OUT, &(size_t){0});
        cannot_synchronize = !in_step;
    }
    if (written)
        usb_delay(SETTLE_TIME);
    in_step = false;
    xhci_stop();
}
