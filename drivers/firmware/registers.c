#include "drivers/firmware/registers.h"

#include "drivers/acpi/tables.h"
#include "drivers/firmware/mtrr.h"
#include "drivers/pci/chipset.h"
#include "drivers/pci/device.h"
#include "kernel/cpu/identity.h"
#include "kernel/cpu/io.h"
#include "kernel/cpu/msr.h"
#include "kernel/lib/string.h"
#include "kernel/options/options.h"

enum { MTRR_CAP_SMRR = 1 << 11, RCBA_SPI = 0x3800 };
#define PMC_BASE UINT64_C(0xfe000000)

unsigned registers_traits(void)
{
    struct cpu_identity cpu;
    uint64_t mtrrs = 0;

    cpu_identify(&cpu);
    msr_try_read(MTRR_CAP, &mtrrs);
    return (strcmp(cpu.vendor, "GenuineIntel") == 0 ? CPU_INTEL : 0) |
           (strcmp(cpu.vendor, "AuthenticAMD") == 0 ? CPU_AMD : 0) |
           (mtrrs & MTRR_CAP_SMRR ? CPU_HAS_SMRR : 0) |
           (feature_on(FEATURE_CHIPSET) ? chipset_traits() : 0);
}

static uint32_t cpuid_word(uint64_t address)
{
    struct cpuid leaf = cpuid((uint32_t)address, 0);

    return (uint32_t[]){leaf.eax, leaf.ebx, leaf.ecx, leaf.edx}[address >> 32];
}

static bool read_msr(uint32_t number, uint64_t *value)
{
    /* CPUID leaf 1 loads the revision into the MSR, which is to be zeroed first. */
    if (number == MSR_BIOS_SIGN_ID) {
        msr_try_write(number, 0);
        cpuid(1, 0);
    }
    return msr_try_read(number, value) == NO_FAULT;
}

static uint64_t read_pci(struct pci_address address, unsigned offset, unsigned size)
{
    uint64_t high = size == 8 ? pci_read(address, offset + 4, 4) : 0;

    return high << 32 | pci_read(address, offset, MIN(size, 4U));
}

static uint64_t read_memory(phys_t base, const struct register_row *row)
{
    const void *mapped = base ? acpi_os_map_memory(base + row->address, row->size) : NULL;

    return mapped ? mmio_read(mapped, row->size) : UINT64_MAX;
}

static uint64_t read_port(uint16_t base, const struct register_row *row)
{
    return base ? port_read(base + row->address, row->size) : UINT64_MAX;
}

/* 0 where firmware has hidden the controller. */
static phys_t spi_base(void)
{
    struct pci_address spi = PCH_FUNCTION(PCH_SPI);

    if (chipset_traits() & PCH_RCBA)
        return chipset_rcba() ? chipset_rcba() + RCBA_SPI : 0;
    return pci_memory_answers(spi) ? pci_memory_bar(spi, 0) : 0;
}

static uint64_t read_chipset(const struct register_row *row)
{
    uint16_t pm_base = acpi_gbl_FADT.xpm1a_event_block.address;

    switch (row->space) {
    case SPACE_HOST:
        return read_pci((struct pci_address){0}, row->address, row->size);
    case SPACE_PCH:
        return read_pci(PCH_FUNCTION(row->address >> 8), row->address & UINT8_MAX, row->size);
    case SPACE_SPI:
        return read_memory(spi_base(), row);
    case SPACE_PM:
        return read_port(pm_base, row);
    case SPACE_TCO:
        return read_port(chipset_tco_base(pm_base), row);
    default:
        return read_memory(PMC_BASE, row);
    }
}

bool register_read(const struct register_row *row, uint64_t *value)
{
    bool answers = true;

    *value = 0;
    if (row->space == SPACE_MSR) {
        answers = read_msr(row->address, value);
    } else if (row->space == SPACE_CPUID) {
        *value = cpuid_word(row->address);
    } else {
        *value = read_chipset(row);
        answers = ~*value << (64 - 8 * row->size);
    }
    *value = answers ? *value & row->mask : 0;
    return answers;
}

void register_subject(const struct register_row *row, struct text *text)
{
    static const char *const spaces[] = {
        [SPACE_MSR] = "msr", [SPACE_HOST] = "00:00.0", [SPACE_SPI] = "spi",
        [SPACE_PM] = "pm",   [SPACE_TCO] = "tco",      [SPACE_PMC] = "pmc",
    };

    if (row->space == SPACE_CPUID)
        text_add(text, "cpuid:%#x:e%cx", (uint32_t)row->address, 'a' + (int)(row->address >> 32));
    else if (row->space == SPACE_PCH)
        text_add(text, "00:1f.%lu:%#lx", row->address >> 8, row->address & UINT8_MAX);
    else
        text_add(text, "%s:%#lx", spaces[row->space], row->address);
}
