#include "drivers/pci/dma.h"

#include "drivers/pci/device.h"
#include "kernel/log/log.h"
#include "kernel/power/syscore.h"

enum { CLASS_STORAGE = 0x01, CLASS_NETWORK = 0x02, CLASS_WIRELESS = 0x0d, SUBCLASS_USB = 0x0c03 };
enum { CONTROLLERS_MAX = 512 };

static struct pci_address controllers[CONTROLLERS_MAX];
static size_t controller_count;

/* Not the display, which would go dark, nor bridges and the chipset's own processors. */
static bool may_stop(struct pci_address address)
{
    unsigned subclass = pci_read(address, PCI_CLASS, 2), class = subclass >> 8;

    return class == CLASS_STORAGE || class == CLASS_NETWORK || class == CLASS_WIRELESS ||
           subclass == SUBCLASS_USB;
}

static void stop_all(const char *when)
{
    struct text stopped = TEXT(LOG_LINE_MAX);

    for (size_t i = 0; i < controller_count; i++) {
        struct pci_address address = controllers[i];
        uint16_t command = pci_read(address, PCI_COMMAND, 2);

        if (command != UINT16_MAX && command & PCI_BUS_MASTER) {
            pci_set_bus_master(address, false);
            text_add(&stopped, " " PCI_FORMAT, PCI_ARGS(address));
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
    for_each_pci_function (at)
        if (may_stop(at) && controller_count < CONTROLLERS_MAX)
            controllers[controller_count++] = at;
    stop_all("at boot");
    syscore_register(&ops);
}
