#include "drivers/pci/dma.h"

#include "drivers/pci/config.h"
#include "kernel/log/log.h"
#include "kernel/power/syscore.h"

enum { VENDOR = 0x00, COMMAND = 0x04, SUBCLASS = 0x0a, HEADER_TYPE = 0x0e };
enum { NO_VENDOR = 0xffff, COMMAND_BUS_MASTER = 0x04, HEADER_MULTIFUNCTION = 0x80 };
enum { CLASS_STORAGE = 0x01, CLASS_NETWORK = 0x02, CLASS_WIRELESS = 0x0d, SUBCLASS_USB = 0x0c03 };
enum { BUSES = 256, DEVICES = 32, FUNCTIONS = 8, CONTROLLERS_MAX = 512 };

static struct pci_address controllers[CONTROLLERS_MAX];
static size_t controller_count;

/* Not the display, which would go dark, nor bridges and the chipset's own processors. */
static bool may_stop(struct pci_address address)
{
    unsigned subclass = pci_read(address, SUBCLASS, 2), class = subclass >> 8;

    return class == CLASS_STORAGE || class == CLASS_NETWORK || class == CLASS_WIRELESS ||
           subclass == SUBCLASS_USB;
}

static void scan_device(struct pci_address address)
{
    if (pci_read(address, VENDOR, 2) == NO_VENDOR)
        return;

    unsigned functions = pci_read(address, HEADER_TYPE, 1) & HEADER_MULTIFUNCTION ? FUNCTIONS : 1;

    for (; address.function < functions; address.function++)
        if (may_stop(address) && controller_count < CONTROLLERS_MAX)
            controllers[controller_count++] = address;
}

static void stop_all(const char *when)
{
    struct text stopped = TEXT(LOG_LINE_MAX);

    for (size_t i = 0; i < controller_count; i++) {
        struct pci_address address = controllers[i];
        uint16_t command = pci_read(address, COMMAND, 2);

        if (command != UINT16_MAX && command & COMMAND_BUS_MASTER) {
            pci_write(address, COMMAND, 2, command & ~COMMAND_BUS_MASTER);
            text_add(&stopped, " %02x:%02x.%u", address.bus, address.device, address.function);
        }
    }
    if (stopped.length)
        log_note("pci: %s, turned bus mastering off in%s", when, stopped.data);
}

static void stop_again(void)
{
    stop_all("after wake");
}

void pci_stop_dma(void)
{
    static struct syscore_ops ops = {.name = "pci-dma", .resume = stop_again};

    log_step("stopping DMA; disable=dma-stop would leave it");
    /* Every bus, since a server's other root buses lie behind no bridge. */
    for (unsigned bus = 0; bus < BUSES; bus++)
        for (unsigned device = 0; device < DEVICES; device++)
            scan_device((struct pci_address){.bus = bus, .device = device});
    stop_all("at boot");
    syscore_register(&ops);
}
