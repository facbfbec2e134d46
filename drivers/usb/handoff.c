#include "drivers/usb/handoff.h"

#include "drivers/usb/error.h"
#include "drivers/usb/registers.h"
#include "drivers/usb/wait.h"
#include "kernel/log/log.h"
#include "kernel/mm/paging.h"
#include "kernel/power/syscore.h"

enum { CLASS_USB = 0x0c03, INTERFACE_XHCI = 0x30, CONTROLLERS_MAX = 16 };

/* The legacy capability's two words. The second has bits to keep, and SMI events to clear. */
enum { USBLEGSUP, USBLEGCTLSTS };
#define BIOS_OWNED BIT(16)
#define OS_OWNED BIT(24)
#define SMI_RESERVED UINT32_C(0x000e1fee)
#define SMI_EVENTS UINT32_C(0xe0000000)

#define HANDOFF_TIMEOUT SECOND
#define READY_TIMEOUT (5 * SECOND)
#define HALT_TIMEOUT (32 * MILLISECOND)

static struct controller {
    struct pci_address address;
    phys_t bar;
    volatile uint32_t *base;
} controllers[CONTROLLERS_MAX];
static size_t controller_count;

static void take_ownership(struct pci_address address, volatile uint32_t *legacy)
{
    legacy[USBLEGSUP] |= OS_OWNED;
    if (!usb_wait_until(!(legacy[USBLEGSUP] & BIOS_OWNED), HANDOFF_TIMEOUT)) {
        log_note("usb: firmware did not let go of the controller at " PCI_FORMAT
                 " within 1 s, so it was taken",
                 PCI_ARGS(address));
        legacy[USBLEGSUP] &= ~BIOS_OWNED;
    }
    legacy[USBLEGCTLSTS] = (legacy[USBLEGCTLSTS] & SMI_RESERVED) | SMI_EVENTS;
}

bool xhci_take(struct pci_address address, volatile uint32_t *base)
{
    if (base[CAPLENGTH] == UINT32_MAX)
        return usb_fail("the controller's registers do not answer");

    volatile uint32_t *operational = xhci_operational(base);
    size_t legacy = xhci_find_capability(base, 0, CAPABILITY_LEGACY);

    if (legacy)
        take_ownership(address, base + legacy);
    if (!usb_wait_until(!(operational[USBSTS] & USBSTS_CNR), READY_TIMEOUT))
        return usb_fail("the controller is not ready after 5 s");
    operational[USBCMD] &= ~(USBCMD_RUN | USBCMD_INTERRUPTS);
    return usb_wait_until(operational[USBSTS] & USBSTS_HCH, HALT_TIMEOUT) ||
           usb_fail("the controller does not halt");
}

/* Firmware cannot be using a controller that it has left with no address, or switched off. */
static void take_those_in_use(void)
{
    for (const struct controller *each = controllers; each < controllers + controller_count; each++)
        if (pci_memory_answers(each->address) && pci_memory_bar(each->address, 0) == each->bar &&
            !xhci_take(each->address, each->base))
            log_note("usb: " PCI_FORMAT ": %s", PCI_ARGS(each->address), usb_error());
}

void xhci_take_all(void)
{
    static struct syscore_ops ops = {.name = "xhci", .resume = take_those_in_use};

    for_each_pci_function (address) {
        if (pci_read(address, PCI_CLASS, 2) != CLASS_USB ||
            pci_read(address, PCI_INTERFACE, 1) != INTERFACE_XHCI)
            continue;

        phys_t bar = pci_memory_bar(address, 0);

        if (bar && bar < DIRECT_MAP_SIZE && controller_count < CONTROLLERS_MAX)
            controllers[controller_count++] =
                (struct controller){address, bar, map_device(bar, XHCI_MAPPED_SIZE, UNCACHED)};
    }
    if (!controller_count)
        return;
    log_step("taking the USB controllers from firmware; disable=usb would leave them");
    take_those_in_use();
    syscore_register(&ops);
}
