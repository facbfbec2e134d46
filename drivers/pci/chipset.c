#include "drivers/pci/chipset.h"

enum { CLASS_SMBUS = 0x0c05, SMBUS_TCO_BASE = 0x50, SMBUS_TCO_CONTROL = 0x54 };
enum { TCO_BASE_BITS = 0xffe0, TCO_BASE_ENABLED = 1 << 8 };
enum { CLASS_LPC = 0x0601, LPC_PM_BASE = 0x40, PM_BASE_BITS = 0xff80, PM_TCO = 0x60 };
enum { LPC_RCBA = 0xf0, RCBA_ENABLED = 1, RCBA_SIZE = 0x4000 };

/* The IDs are those that CHIPSEC lists. A generation's host bridges share their upper byte. */
static const uint8_t hosts_with_smramc[] = {0x01, 0x0a, 0x0c, 0x0d, 0x16, 0x19, 0x59, 0x3e, 0x9b};
static const uint8_t later_hosts[] = {0x8a, 0x9a, 0x4c, 0x46, 0xa7, 0x7d};
enum { ID_440FX = 0x1237, ID_Q35 = 0x29c0, FIRST_DENVERTON = 0x1980 };

/* A generation's LPC bridges have the 32 IDs from one of these. */
static const uint16_t rcba_pchs[] = {0x2900, 0x1c40, 0x1d40, 0x1e40, 0x8c40,
                                     0x9c40, 0x8cc0, 0x9cc0, 0x8d40};
static const uint16_t pchs_100[] = {0x9d40, 0xa140, 0xa1c0, 0xa240, 0xa2c0, 0xa3c0};
static const uint16_t pchs_300[] = {0x9d80, 0xa300, 0x0280, 0x0680, 0x3480, 0xa080,
                                    0x4380, 0x5180, 0x7a80, 0x7a00, 0x7f00};

#define IS_IN(value, list)                            \
    ({                                                \
        bool listed = false;                          \
        for (size_t i = 0; i < ARRAY_SIZE(list); i++) \
            listed |= (list)[i] == (value);           \
        listed;                                       \
    })

static bool is_intel(struct pci_address address, unsigned class)
{
    return pci_read(address, PCI_VENDOR, 2) == PCI_VENDOR_INTEL &&
           pci_read(address, PCI_CLASS, 2) == class;
}

static unsigned host_traits(void)
{
    enum { CLASS_HOST = 0x0600 };
    struct pci_address host = {0};
    unsigned id = is_intel(host, CLASS_HOST) ? pci_read(host, PCI_DEVICE, 2) : 0;

    if (id == ID_440FX || id == ID_Q35)
        return id == ID_Q35 ? HOST_Q35 : HOST_440FX;
    if (align_down(id, 0x80) == FIRST_DENVERTON) /* an Atom, among Skylake's IDs */
        return 0;
    if (IS_IN(id >> 8, hosts_with_smramc))
        return HOST_CLIENT | HOST_SMRAMC;
    return IS_IN(id >> 8, later_hosts) ? HOST_CLIENT : 0;
}

static unsigned pch_traits(void)
{
    struct pci_address lpc = PCH_FUNCTION(PCH_LPC);
    unsigned first = is_intel(lpc, CLASS_LPC) ? align_down(pci_read(lpc, PCI_DEVICE, 2), 32) : 0;

    if (IS_IN(first, rcba_pchs))
        return PCH_RCBA;
    if (IS_IN(first, pchs_100))
        return PCH_100;
    return IS_IN(first, pchs_300) ? PCH_300 : 0;
}

unsigned chipset_traits(void)
{
    return host_traits() | pch_traits();
}

phys_t chipset_rcba(void)
{
    uint32_t rcba = pch_traits() == PCH_RCBA ? pci_read(PCH_FUNCTION(PCH_LPC), LPC_RCBA, 4) : 0;

    return rcba & RCBA_ENABLED ? align_down(rcba, RCBA_SIZE) : 0;
}

uint16_t chipset_tco_base(uint16_t pm_base)
{
    struct pci_address smbus = PCH_FUNCTION(PCH_SMBUS), lpc = PCH_FUNCTION(PCH_LPC);

    /* From the 100 series on. Earlier chipsets have their SMBus controller at another function. */
    if (is_intel(smbus, CLASS_SMBUS))
        return pci_read(smbus, SMBUS_TCO_CONTROL, 2) & TCO_BASE_ENABLED
                   ? pci_read(smbus, SMBUS_TCO_BASE, 2) & TCO_BASE_BITS
                   : 0;
    /* The older register is trusted only if the FADT names the same ports. */
    if (is_intel(lpc, CLASS_LPC) && pm_base &&
        pm_base == (pci_read(lpc, LPC_PM_BASE, 2) & PM_BASE_BITS))
        return pm_base + PM_TCO;
    return 0;
}
