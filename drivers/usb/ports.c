#include "drivers/usb/ports.h"

#include "drivers/usb/error.h"
#include "drivers/usb/wait.h"
#include "drivers/usb/xhci.h"

/* PORTSC. Writing ENABLED disables the port, and writing a change bit clears it. */
#define CONNECTED BIT(0)
#define ENABLED BIT(1)
#define RESET BIT(4)
#define POWER BIT(9)
#define WRITE_LINK_STATE BIT(16)
#define CONNECTION_CHANGED BIT(17)
#define RESET_ENDED BIT(21)
#define CHANGES (UINT32_C(0x7f) << 17)
#define COLD_ATTACH BIT(24)
#define WARM_RESET BIT(31)

enum { LINK_SHIFT = 5, SPEED_SHIFT = 10, PORTS_MAX = 256 };
enum { LINK_DISABLED = 4, LINK_RX_DETECT, LINK_INACTIVE, LINK_POLLING, LINK_COMPLIANCE = 10 };

#define POWER_UP_TIME (20 * MILLISECOND)
#define STEADY_TIME (100 * MILLISECOND)
#define TRAINING_TIME (2 * SECOND)
#define RESET_TIMEOUT (800 * MILLISECOND)
#define RESET_RECOVERY (50 * MILLISECOND)
#define SEARCH_TIME (5 * SECOND)

struct progress {
    bool seen, revived, tried;
};

static void write_port(struct xhci_port port, uint32_t bits)
{
    *port.portsc = POWER | bits;
}

/* Only those that are set, since some are reserved on a USB 2 port. */
static void clear_changes(struct xhci_port port)
{
    write_port(port, *port.portsc & CHANGES);
}

static bool reset(struct xhci_port port, uint32_t kind)
{
    clear_changes(port);
    write_port(port, kind);

    bool ended =
        usb_wait_until((*port.portsc & (RESET | RESET_ENDED)) == RESET_ENDED, RESET_TIMEOUT);

    clear_changes(port);
    usb_delay(RESET_RECOVERY);
    return ended && *port.portsc & ENABLED;
}

/* A USB 3 link can be stuck after a sleep, where it shows no device. True if it was. */
static bool revive(struct xhci_port port, bool had_time_to_train)
{
    uint32_t status = *port.portsc, link = status >> LINK_SHIFT & 0xf;

    if (link == LINK_DISABLED)
        write_port(port, WRITE_LINK_STATE | LINK_RX_DETECT << LINK_SHIFT);
    else if (status & COLD_ATTACH || link == LINK_INACTIVE || link == LINK_COMPLIANCE ||
             (link == LINK_POLLING && had_time_to_train))
        reset(port, WARM_RESET);
    else
        return false;
    return true;
}

/* Whether a device has been there since the last look, with no break. */
static bool is_steady(struct xhci_port port, struct progress *progress)
{
    uint32_t status = *port.portsc;
    bool was_seen = progress->seen;

    if (status & CONNECTION_CHANGED)
        write_port(port, CONNECTION_CHANGED);
    progress->seen = status & CONNECTED;
    return was_seen && progress->seen && !(status & CONNECTION_CHANGED);
}

static bool try_port(unsigned number, bool (*accept)(unsigned number, unsigned speed))
{
    struct xhci_port port = xhci_port(number);

    if (!reset(port, RESET) && !reset(port, port.is_usb3 ? WARM_RESET : RESET))
        usb_fail("the reset failed (PORTSC %#x)", *port.portsc);
    else if (accept(number, *port.portsc >> SPEED_SHIFT & 0xf))
        return true;
    /* The next device may get the same address, and USB 2 ports can share one bus. */
    if (!port.is_usb3)
        write_port(port, ENABLED);
    return usb_fail("port %u: %s", number, usb_error());
}

/* Time spent on other devices does not count, so each port is looked at equally often. */
bool ports_search(unsigned *number, bool (*accept)(unsigned number, unsigned speed))
{
    struct progress all[PORTS_MAX] = {0};
    unsigned count = xhci_port_count();

    for (unsigned each = 1; each <= count; each++)
        write_port(xhci_port(each), 0);
    usb_delay(POWER_UP_TIME);
    usb_fail("nothing is plugged in");
    for (uint64_t waited = 0; waited < SEARCH_TIME; waited += STEADY_TIME) {
        for (unsigned i = 0; i < count && xhci_is_running(); i++) {
            unsigned each = (*number + count - 1 + i) % count + 1;
            struct xhci_port port = xhci_port(each);
            struct progress *progress = &all[each];

            if (port.is_usb3 && !progress->revived)
                progress->revived = revive(port, waited >= TRAINING_TIME);
            if (progress->tried || !is_steady(port, progress))
                continue;
            progress->tried = true;
            if (try_port(each, accept)) {
                *number = each;
                return true;
            }
        }
        usb_delay(STEADY_TIME);
    }
    return false;
}
