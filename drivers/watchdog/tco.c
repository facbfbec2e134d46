#include "drivers/watchdog/tco.h"

#include "drivers/acpi/tables.h"
#include "drivers/pci/chipset.h"
#include "kernel/cpu/io.h"

enum { RELOAD = 0x00, STATUS_1 = 0x04, STATUS_2 = 0x06, CONTROL = 0x08, PERIOD = 0x12 };
enum { STATUS_1_TIMEOUT = 1 << 3, STATUS_2_SECOND_TIMEOUT = 1 << 1, STATUS_2_BOOT = 1 << 2 };
enum { CONTROL_NO_REBOOT = 1, CONTROL_NMI_NOW = 1 << 8, CONTROL_HALT = 1 << 11 };
enum { TICK_MS = 600, SHORTEST_PERIOD = 4, LONGEST_PERIOD = 0x3ff };
enum { RCBA_GCS = 0x3410, GCS_NO_REBOOT = 1 << 5 };

static uint16_t base;
static void *gcs;

bool tco_init(void)
{
    base = chipset_tco_base(acpi_gbl_FADT.xpm1a_event_block.address);
    if (base && chipset_rcba())
        gcs = acpi_os_map_memory(chipset_rcba() + RCBA_GCS, 4);
    return base;
}

/* A 1 in NMI_NOW would toggle the NMI line. */
static void change_control(uint16_t clear, uint16_t set)
{
    outw(base + CONTROL, (inw(base + CONTROL) & ~(CONTROL_NMI_NOW | clear)) | set);
}

/* Ports that nothing decodes read as all ones, and so as halted. */
bool tco_is_running(void)
{
    return !(inw(base + CONTROL) & CONTROL_HALT);
}

/* The 100 and 200 series keep their NO_REBOOT bit behind a hidden device, so it stays as it is. */
static bool allow_reboot(void)
{
    if (gcs) {
        mmio_write(gcs, 4, mmio_read(gcs, 4) & ~GCS_NO_REBOOT);
        return !(mmio_read(gcs, 4) & GCS_NO_REBOOT);
    }
    if (!(chipset_traits() & PCH_300))
        return true;
    change_control(CONTROL_NO_REBOOT, 0);
    return !(inw(base + CONTROL) & CONTROL_NO_REBOOT);
}

bool tco_start(unsigned seconds)
{
    unsigned ticks = (seconds * 1000 + TICK_MS - 1) / TICK_MS;

    if (!allow_reboot())
        return false;
    ticks = MIN(MAX(ticks, (unsigned)SHORTEST_PERIOD), (unsigned)LONGEST_PERIOD);
    outw(base + PERIOD, (inw(base + PERIOD) & ~LONGEST_PERIOD) | ticks);
    outw(base + STATUS_1, STATUS_1_TIMEOUT);
    outw(base + STATUS_2, STATUS_2_SECOND_TIMEOUT);
    outw(base + STATUS_2, STATUS_2_BOOT);
    tco_feed();
    change_control(CONTROL_HALT, 0);
    return tco_is_running();
}

bool tco_stop(void)
{
    change_control(0, CONTROL_HALT);
    if (!tco_is_running())
        return true;
    outw(base + PERIOD, inw(base + PERIOD) | LONGEST_PERIOD);
    tco_feed();
    return false;
}

void tco_feed(void)
{
    outw(base + RELOAD, 1);
}
