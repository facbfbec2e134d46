#include "drivers/usb/xhci.h"

#include "drivers/firmware/iommu.h"
#include "drivers/usb/error.h"
#include "drivers/usb/handoff.h"
#include "drivers/usb/registers.h"
#include "drivers/usb/wait.h"
#include "kernel/cpu/x86.h"
#include "kernel/lib/string.h"
#include "kernel/mm/page.h"
#include "kernel/mm/paging.h"

enum { RING_TRBS = PAGE_SIZE / sizeof(struct trb), TRB_CYCLE = 1, LINK_TOGGLES_CYCLE = 2 };
enum { WORDS_PER_PORT = 4, SCRATCHPADS_MAX = 1024 };

/* Intel's 8 and 9 series give each port either to this controller or to an EHCI. */
enum { USB2_ROUTED = 0xd0, USB2_ROUTABLE = 0xd4, USB3_ROUTED = 0xd8, USB3_ROUTABLE = 0xdc };
enum { CLASS_USB = 0x0c03, INTERFACE_EHCI = 0x20, SUBSYSTEM = 0x2c };
#define SONY_WITH_FIXED_ROUTING UINT32_C(0x90a8104d)

#define LINK_TIMEOUT (2 * SECOND)
#define RESET_TIMEOUT (10 * SECOND)
#define RUN_TIMEOUT SECOND
#define COMMAND_TIMEOUT (5 * SECOND)
#define TRANSFER_TIMEOUT (20 * SECOND)

static struct pci_address address;
static struct pci_path path;
static volatile uint32_t *base, *operational, *runtime, *doorbells;
static bool shares_ports, reachable, running, stuck;

static struct ring commands, events;
static uint64_t *device_contexts, *event_segment, *scratchpads;
static size_t scratchpad_count;

/* Some of ASMedia's controllers claim 64-bit addresses and lack them. */
void *xhci_allocate(size_t size)
{
    phys_t start = page_alloc_within(size, size, 0, 4 * GIB);

    return start ? memset(phys_to_virt(start), 0, size) : NULL;
}

static bool allocate(void)
{
    uint32_t parameters = base[HCSPARAMS2];

    scratchpad_count = (parameters >> 21 & 0x1f) << 5 | parameters >> 27;
    if (!(commands.trbs = xhci_allocate(PAGE_SIZE)) || !(events.trbs = xhci_allocate(PAGE_SIZE)) ||
        !(device_contexts = xhci_allocate(PAGE_SIZE)) ||
        !(event_segment = xhci_allocate(PAGE_SIZE)) ||
        !(scratchpads = xhci_allocate(SCRATCHPADS_MAX * sizeof(*scratchpads))))
        return false;
    for (size_t i = 0; i < scratchpad_count; i++) {
        void *page = xhci_allocate(PAGE_SIZE);

        if (!page)
            return false;
        scratchpads[i] = virt_to_phys(page);
    }
    return true;
}

static bool shares_ports_with_an_ehci(void)
{
    if (pci_read(address, PCI_VENDOR, 2) != PCI_VENDOR_INTEL ||
        pci_read(address, SUBSYSTEM, 4) == SONY_WITH_FIXED_ROUTING)
        return false;
    for_each_pci_function (other)
        if (pci_read(other, PCI_VENDOR, 2) == PCI_VENDOR_INTEL &&
            pci_read(other, PCI_CLASS, 2) == CLASS_USB &&
            pci_read(other, PCI_INTERFACE, 1) == INTERFACE_EHCI)
            return true;
    return false;
}

static bool reach(void)
{
    reachable = pci_path_restore(&path, LINK_TIMEOUT) && base[CAPLENGTH] != UINT32_MAX;
    return reachable ||
           usb_fail("the controller at " PCI_FORMAT " does not answer", PCI_ARGS(address));
}

bool xhci_init(struct pci_address controller)
{
    phys_t bar = pci_memory_bar(controller, 0);

    address = controller;
    if (!bar || bar >= DIRECT_MAP_SIZE)
        return usb_fail("the controller at " PCI_FORMAT " has no address", PCI_ARGS(address));
    base = map_device(bar, XHCI_MAPPED_SIZE, UNCACHED);
    pci_path_save(&path, address, PCI_DECODE_MEMORY | PCI_BUS_MASTER);
    if (!reach())
        return false;
    if (MAX(base[DBOFF], base[RTSOFF]) > XHCI_MAPPED_SIZE - KIB)
        return usb_fail("the controller has registers beyond its first 64 KiB");
    operational = xhci_operational(base);
    runtime = base + align_down(base[RTSOFF], 32) / 4;
    doorbells = base + base[DBOFF] / 4;
    shares_ports = shares_ports_with_an_ehci();
    return allocate() || usb_fail("no memory is free below 4 GiB");
}

/* Intel's controllers can hang the machine if they are touched within 1 ms of a reset. */
static bool halt_and_reset(void)
{
    running = stuck = false;
    if (!xhci_take(address, base))
        return false;
    operational[USBCMD] |= USBCMD_HCRST;
    usb_delay(MILLISECOND);
    return usb_wait_until(!(operational[USBCMD] & USBCMD_HCRST) &&
                              !(operational[USBSTS] & USBSTS_CNR),
                          RESET_TIMEOUT) ||
           usb_fail("the controller's reset did not end within 10 s");
}

static void write_address(volatile uint32_t *low, phys_t value)
{
    low[0] = value;
    low[1] = value >> 32;
}

static phys_t address_of_next(const struct ring *ring)
{
    return virt_to_phys((const void *)&ring->trbs[ring->next]);
}

static void hand_over_memory(void)
{
    ring_clear(&commands);
    ring_clear(&events);
    memset(device_contexts, 0, PAGE_SIZE);
    for (size_t i = 0; i < scratchpad_count; i++)
        memset(phys_to_virt(scratchpads[i]), 0, PAGE_SIZE);
    device_contexts[0] = scratchpad_count ? virt_to_phys(scratchpads) : 0;
    event_segment[0] = address_of_next(&events);
    event_segment[1] = RING_TRBS;
    memory_fence();

    operational[CONFIG] = (operational[CONFIG] & ~0xff) | (base[HCSPARAMS1] & 0xff);
    write_address(operational + DCBAAP, virt_to_phys(device_contexts));
    write_address(operational + CRCR, ring_position(&commands));
    runtime[ERSTSZ] = 1;
    write_address(runtime + ERDP, address_of_next(&events));
    write_address(runtime + ERSTBA, virt_to_phys(event_segment));
}

bool xhci_start(void)
{
    if (!reach())
        return false;
    if (shares_ports) {
        pci_write(address, USB3_ROUTED, 4, pci_read(address, USB3_ROUTABLE, 4));
        pci_write(address, USB2_ROUTED, 4, pci_read(address, USB2_ROUTABLE, 4));
    }
    if (!halt_and_reset())
        return false;
    if (!(operational[PAGESIZE] & 1))
        return usb_fail("the controller does not use pages of 4 KiB");
    if (!iommu_allow_dma(&path))
        return usb_fail("VT-d keeps the controller from reaching RAM");
    /* Only now, since before the reset it may have held firmware's pointers into our RAM. */
    pci_set_bus_master(address, true);
    hand_over_memory();
    operational[USBCMD] |= USBCMD_RUN;
    running = usb_wait_until(!(operational[USBSTS] & USBSTS_HCH), RUN_TIMEOUT);
    return running || usb_fail("the controller does not start");
}

/* Without the reset, some of Intel's chipsets wake the machine at once from a sleep. */
void xhci_stop(void)
{
    if (running)
        halt_and_reset();
    if (reachable)
        pci_set_bus_master(address, false);
}

bool xhci_is_running(void)
{
    return running && !stuck;
}

unsigned xhci_port_count(void)
{
    return base[HCSPARAMS1] >> 24;
}

struct xhci_port xhci_port(unsigned number)
{
    struct xhci_port port = {
        .portsc = &operational[FIRST_PORTSC + (size_t)(number - 1) * WORDS_PER_PORT]};

    for (size_t at = 0; (at = xhci_find_capability(base, at, CAPABILITY_PROTOCOL));) {
        unsigned first = base[at + 2] & 0xff, count = base[at + 2] >> 8 & 0xff;

        if (first <= number && number < first + count) {
            port.is_usb3 = base[at] >> 24 >= 3;
            port.slot_type = base[at + 3] & 0x1f;
        }
    }
    return port;
}

size_t xhci_context_size(void)
{
    return base[HCCPARAMS1] & HCCPARAMS1_CSZ ? 16 : 8;
}

void xhci_set_device_context(unsigned slot, const void *context)
{
    device_contexts[slot] = virt_to_phys(context);
}

void ring_clear(struct ring *ring)
{
    memset((void *)ring->trbs, 0, PAGE_SIZE);
    ring->next = 0;
    ring->cycle = TRB_CYCLE;
}

phys_t ring_position(const struct ring *ring)
{
    return address_of_next(ring) | ring->cycle;
}

static void put(struct ring *ring, struct trb trb)
{
    volatile struct trb *slot = &ring->trbs[ring->next++];

    slot->parameter = trb.parameter;
    slot->status = trb.status;
    slot->control = trb.control ^ ring->cycle;
}

/* The controller may read ahead, so the first TRB gets its cycle bit last. Returns the last TRB. */
static phys_t submit(struct ring *ring, const struct trb *trbs, size_t count)
{
    volatile struct trb *first = &ring->trbs[ring->next];
    phys_t last = 0;

    for (size_t i = 0; i < count; i++) {
        last = address_of_next(ring);
        put(ring, (struct trb){trbs[i].parameter, trbs[i].status, trbs[i].control | (i == 0)});
        if (ring->next == RING_TRBS - 1) {
            put(ring, (struct trb){virt_to_phys((const void *)ring->trbs), 0,
                                   TRB_TYPE(TRB_LINK) | LINK_TOGGLES_CYCLE});
            ring->next = 0;
            ring->cycle ^= TRB_CYCLE;
        }
    }
    memory_fence();
    first->control ^= TRB_CYCLE;
    memory_fence();
    return last;
}

static bool take_event(struct trb *event)
{
    volatile struct trb *next = &events.trbs[events.next];

    if ((next->control & TRB_CYCLE) != events.cycle)
        return false;
    memory_fence();
    *event = (struct trb){next->parameter, next->status, next->control};
    events.next = (events.next + 1) % RING_TRBS;
    events.cycle ^= !events.next;
    write_address(runtime + ERDP, address_of_next(&events) | ERDP_EHB);
    return true;
}

/* A transfer that fails may do so at an earlier TRB than its last. */
static bool ends(struct trb event, phys_t last, unsigned slot)
{
    unsigned type = event.control >> 10 & 0x3f, code = event.status >> 24;

    if (!slot)
        return type == TRB_COMMAND_EVENT && event.parameter == last;
    return type == TRB_TRANSFER_EVENT && event.control >> 24 == slot &&
           (event.parameter == last || (code != COMPLETED && code != SHORT_PACKET));
}

/* Slot 0 is the controller itself. The event is all zeros if none came. */
static struct trb ring_and_wait(unsigned slot, unsigned endpoint, phys_t last, uint64_t timeout_ns)
{
    struct trb event;
    bool ended = false;

    doorbells[slot] = endpoint;
    (void)usb_wait_until((ended = take_event(&event) && ends(event, last, slot)) ||
                             operational[USBSTS] & (USBSTS_HCH | USBSTS_HSE | USBSTS_HCE),
                         timeout_ns);
    return ended ? event : (struct trb){0};
}

bool xhci_command(struct trb command, const char *what, unsigned *slot)
{
    struct trb event = ring_and_wait(0, 0, submit(&commands, &command, 1), COMMAND_TIMEOUT);
    unsigned code = event.status >> 24;

    if (slot)
        *slot = event.control >> 24;
    if (code == NO_COMPLETION) {
        stuck = true;
        return usb_fail("the controller did not answer when told to %s (USBSTS %#x)", what,
                        operational[USBSTS]);
    }
    return code == COMPLETED ||
           usb_fail("the controller could not %s (completion code %u)", what, code);
}

enum completion xhci_transfer(unsigned slot, unsigned endpoint, struct ring *ring,
                              const struct trb *trbs, size_t count, size_t *missing)
{
    struct trb event = ring_and_wait(slot, endpoint, submit(ring, trbs, count), TRANSFER_TIMEOUT);

    *missing = event.status & 0xffffff;
    return event.status >> 24;
}
