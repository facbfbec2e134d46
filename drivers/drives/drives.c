#include "drivers/drives/drives.h"

#include "drivers/drives/controller.h"
#include "drivers/firmware/iommu.h"
#include "kernel/lib/string.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/mm/page.h"
#include "kernel/mm/paging.h"
#include "kernel/power/device.h"
#include "kernel/power/sleep_log.h"
#include "kernel/power/syscore.h"

enum { CLASS_STORAGE = 0x01, CONTROLLERS_MAX = 64 };
#define LINK_TIMEOUT SECOND

static const struct controller_kind *const kinds[] = {&nvme_kind, &ahci_kind};
static struct controller controllers[CONTROLLERS_MAX];
static size_t controller_count;

void drive_failed(struct controller *controller, int port, const char *problem)
{
    struct text name = TEXT(32);

    text_add(&name, "%s:" PCI_FORMAT, controller->kind->name, PCI_ARGS(controller->address));
    if (port == NO_PORT) {
        controller->given_up = true;
    } else {
        controller->ports_failed |= BIT(port);
        text_add(&name, ":%d", port);
    }
    FINDING(FINDING_OTHER, name.data,
            "the drive at %s was not stopped (%s); it is left alone, and loses its power unwarned",
            name.data, problem);
}

bool controller_allow_dma(struct controller *controller)
{
    memset(phys_to_virt(controller->memory), 0, DMA_PAGES * PAGE_SIZE);
    if (!iommu_allow_dma(&controller->path))
        return false;
    pci_set_bus_master(controller->address, true);
    return true;
}

/* Logged when it differs from the time before. */
static void log_outcome(struct controller *controller, unsigned stopped, const char *reason)
{
    struct text outcome = TEXT(sizeof(controller->said));

    text_add(&outcome, "stopped=%u%s%s", stopped, reason ? " reason=" : "", reason ? reason : "");
    if (strcmp(outcome.data, controller->said) == 0)
        return;
    memcpy(controller->said, outcome.data, sizeof(controller->said));
    log_note("drives: at=" PCI_FORMAT " kind=%s %s", PCI_ARGS(controller->address),
             controller->kind->name, outcome.data);
}

static void stop(struct controller *controller)
{
    if (options.drives != DRIVES_STOP &&
        !(pci_path_is_intact(&controller->path) && controller->kind->is_running(controller))) {
        log_outcome(controller, 0, "not-running");
        return;
    }
    if (sleep_is_logged())
        log_step("stopping the drives at " PCI_FORMAT "; disable=drives would leave them alone",
                 PCI_ARGS(controller->address));
    if (!pci_path_restore(&controller->path, LINK_TIMEOUT)) {
        drive_failed(controller, NO_PORT, "its controller does not answer");
        return;
    }
    log_outcome(controller, controller->kind->stop(controller), NULL);
    pci_set_bus_master(controller->address, false);
    controller->is_stopped = true;
}

static void stop_all(void)
{
    for (struct controller *c = controllers; c < controllers + controller_count; c++)
        if (!c->given_up && !c->is_stopped)
            stop(c);
}

/* A drive stays stopped until it has lost its power, or the machine has been reset. */
static void note_power_loss(void)
{
    for (size_t i = 0; i < controller_count; i++)
        controllers[i].is_stopped = false;
}

/* NULL, or the word for why its drives cannot be stopped. */
static const char *add(struct pci_address at)
{
    const struct controller_kind *kind = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (pci_read(at, PCI_CLASS, 2) == kinds[i]->class &&
            pci_read(at, PCI_INTERFACE, 1) == kinds[i]->interface)
            kind = kinds[i];
    if (!kind)
        return "unknown-kind"; /* such as IDE, RAID, VMD and SAS */

    phys_t bar = pci_memory_bar(at, kind->bar);

    if (!bar || bar > DIRECT_MAP_SIZE - kind->registers_size)
        return "no-address";
    if (controller_count == CONTROLLERS_MAX)
        return "too-many";

    struct controller *controller = &controllers[controller_count];

    controller->memory = page_alloc_within(DMA_PAGES * PAGE_SIZE, PAGE_SIZE, 0, 4 * GIB);
    if (!controller->memory)
        return "no-memory";
    controller->kind = kind;
    controller->address = at;
    controller->registers = map_device(bar, kind->registers_size, UNCACHED);
    pci_path_save(&controller->path, at, PCI_DECODE_MEMORY | PCI_BUS_MASTER);
    controller_count++;
    return NULL;
}

void drives_init(void)
{
    static struct device_ops device = {.name = "drives", .suspend = stop_all, .shutdown = stop_all};
    static struct syscore_ops syscore = {.name = "drives", .early_restore = note_power_loss};

    log_step("looking for drives; disable=drives would leave them alone");
    for_each_pci_function (at) {
        const char *reason = pci_read(at, PCI_CLASS, 2) >> 8 == CLASS_STORAGE ? add(at) : NULL;

        if (reason)
            log_note("drives: at=" PCI_FORMAT " kind=other stopped=0 reason=%s", PCI_ARGS(at),
                     reason);
    }
    device_register(&device);
    syscore_register(&syscore);
}
