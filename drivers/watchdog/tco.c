#include "drivers/watchdog/tco.h"

#include "drivers/acpi/tables.h"
#include "drivers/pci/config.h"

enum { CHIPSET_DEVICE = 0x1f };
enum { SMBUS = 0x0c05, SMBUS_FUNCTION = 4, SMBUS_TCO_BASE = 0x50, SMBUS_TCO_CONTROL = 0x54 };
enum { TCO_BASE_BITS = 0xffe0, TCO_BASE_ENABLED = 1 << 8 };
enum { LPC = 0x0601, LPC_FUNCTION = 0, LPC_PM_BASE = 0x40, PM_BASE_BITS = 0xff80, PM_TCO = 0x60 };

enum { RELOAD = 0x00, CONTROL = 0x08, PERIOD = 0x12 };
enum { CONTROL_NMI_NOW = 1 << 8, CONTROL_HALT = 1 << 11, LONGEST_PERIOD = 0x3ff };

static uint16_t base;

static struct pci_address chipset(unsigned function)
{
    return (struct pci_address){.device = CHIPSET_DEVICE, .function = function};
}

static bool is_intel(unsigned function, unsigned subclass)
{
    return pci_read(chipset(function), PCI_VENDOR, 2) == PCI_VENDOR_INTEL &&
           pci_read(chipset(function), PCI_CLASS, 2) == subclass;
}

/* From the 100 series on. Earlier chipsets have their SMBus controller at another function. */
static uint16_t base_from_smbus(void)
{
    if (!(pci_read(chipset(SMBUS_FUNCTION), SMBUS_TCO_CONTROL, 2) & TCO_BASE_ENABLED))
        return 0;
    return pci_read(chipset(SMBUS_FUNCTION), SMBUS_TCO_BASE, 2) & TCO_BASE_BITS;
}

/* Before the 100 series. The register is trusted only if the FADT names the same ports. */
static uint16_t base_from_lpc(void)
{
    uint16_t pm_base = pci_read(chipset(LPC_FUNCTION), LPC_PM_BASE, 2) & PM_BASE_BITS;

    return pm_base && pm_base == acpi_gbl_FADT.xpm1a_event_block.address ? pm_base + PM_TCO : 0;
}

bool tco_init(void)
{
    if (is_intel(SMBUS_FUNCTION, SMBUS))
        base = base_from_smbus();
    else if (is_intel(LPC_FUNCTION, LPC))
        base = base_from_lpc();
    return base;
}

/* Ports that nothing decodes read as all ones, and so as halted. */
bool tco_is_running(void)
{
    return !(inw(base + CONTROL) & CONTROL_HALT);
}

bool tco_stop(void)
{
    /* A 1 in NMI_NOW would toggle the NMI line. */
    outw(base + CONTROL, (inw(base + CONTROL) & ~CONTROL_NMI_NOW) | CONTROL_HALT);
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
