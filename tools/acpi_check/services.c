/* What the ACPI code asks of the rest of the kernel, other than time and the log. */
#include <err.h>
#include <stdarg.h>
#include <string.h>

#include "drivers/clock/calibrate.h"
#include "drivers/pci/config.h"
#include "kernel/lib/spinlock.h"
#include "kernel/log/panic.h"
#include "kernel/mm/page.h"
#include "kernel/mm/paging.h"
#include "kernel/power/shutdown.h"
#include "kernel/time/watchdog.h"

uint32_t (*calibrate_pm_timer)(void);

void *map_device(phys_t start, uint64_t size, enum cache_mode mode)
{
    (void)mode;
    return board_map(start, size);
}

phys_t page_alloc(uint64_t size)
{
    static phys_t next = BOARD_RAM;

    board_map(next, size);
    next += size;
    return next - size;
}

/* All of configuration space is plain memory here. */
void pci_add_window(struct pci_window window)
{
    (void)window;
}

static void *configuration(struct pci_address address, unsigned offset, unsigned size)
{
    uint64_t function = (uint64_t)(address.segment & 0xff) << 16 | address.bus << 8 |
                        (address.device & 0x1f) << 3 | (address.function & 7);

    return board_map(BOARD_PCI + function * PAGE_SIZE + offset % PAGE_SIZE, size);
}

uint32_t pci_read(struct pci_address address, unsigned offset, unsigned size)
{
    uint32_t value = 0;

    memcpy(&value, configuration(address, offset, size), size);
    return value;
}

void pci_write(struct pci_address address, unsigned offset, unsigned size, uint32_t value)
{
    memcpy(configuration(address, offset, size), &value, size);
}

void panic(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    verrx(STATUS_ERROR, format, args);
}

void spin_until_free(const struct spinlock *lock)
{
    panic("the lock at %p is taken twice", (const void *)lock);
}

/* The check runs under its caller's time limit, and never powers off. */
void watchdog_feed(void)
{
}

void shutdown_set_platform(const struct platform_power_ops *ops)
{
    (void)ops;
}
