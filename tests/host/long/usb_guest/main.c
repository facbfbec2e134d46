/*
 * Takes the place of the kernel's tests, and of its loader, where there is no UEFI. It writes to a
 * disk whose marked file lies where tests/host/long/test_usb.py has put it.
 */
#include "drivers/pci/device.h"
#include "drivers/usb/registers.h"
#include "drivers/usb/stick.h"
#include "kernel/log/log.h"
#include "kernel/mm/layout.h"
#include "kernel/record/outcome.h"

enum { CLASS_USB = 0x0c03, SAVES = 2, LINES = 6000 };

/* Short extents take many commands, so that each ring wraps. */
enum { RUN_ID = 7, EXTENTS = 200, EXTENT_SECTORS = 3, STRIDE = 4 };

static void produce(void *save)
{
    for (unsigned number = 0; number < LINES; number++) {
        struct text line = TEXT(32);

        text_add(&line, "save %u line %u\n", *(unsigned *)save, number);
        stick_add(line.data, line.length);
    }
}

static void log_controller(struct pci_address address)
{
    volatile uint32_t *base = phys_to_virt(pci_memory_bar(address, 0));
    size_t legacy = xhci_find_capability(base, 0, CAPABILITY_LEGACY);

    log_note("guest: ownership=%#x wide_contexts=%d", legacy ? base[legacy] >> 16 : 0,
             !!(base[HCCPARAMS1] & HCCPARAMS1_CSZ));
}

/* The linker's --wrap gives it this name. */
enum exit_status __wrap_payload_run(void); /* NOLINT */
enum exit_status __wrap_payload_run(void)  /* NOLINT */
{
    static struct stick_info info = {.run_id = RUN_ID, .files[MARKED_LOG].extent_count = EXTENTS};
    struct marked_position at = {.kind = MARKED_LOG};

    for_each_pci_function (address)
        if (pci_read(address, PCI_CLASS, 2) == CLASS_USB) {
            info.device = address.device;
            info.function = address.function;
        }
    log_controller((struct pci_address){.device = info.device, .function = info.function});
    for (uint32_t i = 0; i < EXTENTS; i++)
        info.files[MARKED_LOG].extents[i] = (struct marked_extent){i * STRIDE, EXTENT_SECTORS};
    info.checksum = record_checksum(&info, sizeof(info));

    bool worked = stick_init(&info);

    for (unsigned save = 0; worked && save < SAVES; save++)
        worked = stick_save(&at, produce, &save);
    log_note("guest: %s", worked ? "saved" : usb_error());
    return worked ? STATUS_PASS : STATUS_ERROR;
}
