// Built with: drivers/firmware/registers.c drivers/firmware/register_table.c drivers/pci/chipset.c
// Built with: $(OPTION_SOURCES) $(STAND_INS)
/* The chipsets that QEMU lacks: each lock is read where the data sheets have it, and only there. */
#include "drivers/acpi/tables.h"
#include "drivers/firmware/registers.h"
#include "drivers/pci/chipset.h"
#include "drivers/pci/device.h"
#include "kernel/cpu/identity.h"
#include "kernel/cpu/msr.h"
#include "kernel/options/options.h"
#include "tests/host/unit/unit.h"

enum { PM = 0x1800, OLD_TCO = PM + 0x60, NEW_TCO = 0x400 };
#define RCBA UINT32_C(0xfed1c000)
#define SPI UINT32_C(0xfe010000)
#define PMC UINT32_C(0xfe000000)

struct acpi_table_fadt acpi_gbl_FADT = {.xpm1a_event_block.address = PM};

static struct {
    uint8_t host[256], pch[8][256], ports[0x2000], rcba[0x4000], spi[0x100], pmc[0x2000];
} pc;

static uint32_t load(const uint8_t *bytes, unsigned size)
{
    uint32_t value = 0;

    memcpy(&value, bytes, size);
    return value;
}

static void store(uint8_t *bytes, uint32_t value)
{
    memcpy(bytes, &value, sizeof(value));
}

uint32_t pci_read(struct pci_address address, unsigned offset, unsigned size)
{
    return load((address.device ? pc.pch[address.function] : pc.host) + offset, size);
}

bool pci_memory_answers(struct pci_address address)
{
    return pci_read(address, PCI_VENDOR, 2) != PCI_VENDOR_NONE;
}

phys_t pci_memory_bar(struct pci_address address, unsigned index)
{
    return pci_read(address, PCI_BAR_0 + 4 * index, 4);
}

uint32_t board_in(uint16_t port, unsigned size)
{
    return load(pc.ports + port, size);
}

void *acpi_os_map_memory(acpi_physical_address address, acpi_size size)
{
    (void)size;
    return address >= RCBA  ? pc.rcba + (address - RCBA)
           : address >= SPI ? pc.spi + (address - SPI)
                            : pc.pmc + (address - PMC);
}

fault_t msr_try_read(uint32_t msr, uint64_t *value)
{
    *value = msr == 0xfe ? UINT8_MAX : 0; /* more MTRRs than any CPU has */
    return NO_FAULT;
}

fault_t msr_try_write(uint32_t msr, uint64_t value)
{
    return msr == MSR_BIOS_SIGN_ID && !value ? NO_FAULT : FAULT_GP;
}

void cpu_identify(struct cpu_identity *identity)
{
    *identity = (struct cpu_identity){.vendor = "GenuineIntel"};
}

static struct register_row rows[REGISTER_ROWS_MAX];
static size_t row_count;

static void build(uint16_t host, uint16_t lpc, bool has_rcba)
{
    memset(&pc, 0, sizeof(pc));
    store(pc.host, (uint32_t)host << 16 | PCI_VENDOR_INTEL);
    store(pc.host + PCI_CLASS, 0x0600);
    store(pc.pch[0], (uint32_t)lpc << 16 | PCI_VENDOR_INTEL);
    store(pc.pch[0] + PCI_CLASS, 0x0601);
    if (has_rcba) {
        store(pc.pch[0] + 0x40, PM | 1);
        store(pc.pch[0] + 0xf0, RCBA | 1);
    } else {
        store(pc.pch[4], PCI_VENDOR_INTEL);
        store(pc.pch[4] + PCI_CLASS, 0x0c05);
        store(pc.pch[4] + 0x50, NEW_TCO | 1);
        store(pc.pch[4] + 0x54, 1 << 8);
        store(pc.pch[5] + PCI_BAR_0, SPI);
    }
    row_count = registers_list(rows, registers_traits());
}

/* The one row of the chipset's that shows this bit, or NULL. */
static const struct register_row *row_with(uint8_t *bytes, unsigned bit, uint64_t *value)
{
    const struct register_row *found = NULL;
    uint64_t seen;

    bytes[bit / 8] ^= BIT(bit % 8);
    for (const struct register_row *row = rows; row < rows + row_count; row++)
        if (!register_is_per_cpu(row) && register_read(row, &seen) && seen) {
            assert_null(found);
            found = row;
            *value = seen;
        }
    bytes[bit / 8] ^= BIT(bit % 8);
    return found;
}

static void expect_lock(uint8_t *bytes, unsigned bit)
{
    uint64_t value = 0;
    const struct register_row *row = row_with(bytes, bit, &value);

    assert_true(row && row->lock & value);
}

static void expect_compared(uint8_t *bytes, unsigned bit, bool compared)
{
    assert_int_equal(row_with(bytes, bit, &(uint64_t){0}) != NULL, compared);
}

static void expect_pch(uint8_t *bios_control, uint8_t *spi, unsigned ranges, unsigned tco)
{
    expect_lock(bios_control, 1);
    expect_lock(bios_control, 5);
    expect_compared(bios_control, 0, true);
    expect_lock(spi + 0x04, 15);
    expect_compared(spi + 0x04, 0, false); /* a flash cycle is done */
    expect_compared(spi + 0x50, 9, true);
    for (size_t i = 0; i < 5; i++)
        expect_lock(spi + ranges + 4 * i, 31);
    expect_compared(pc.ports + PM + 0x30, 0, true);
    expect_compared(pc.ports + PM + 0x30, 13, true);
    expect_compared(pc.ports + PM + 0x30, 1, false); /* the end of an SMI */
    expect_lock(pc.ports + tco + 8, 12);
    expect_compared(pc.ports + tco + 8, 11, false); /* ptwake halts the timer */
}

UNIT_TEST(broadwell_with_its_9_series)
{
    static const uint8_t locked_in_bit_0[] = {0x50, 0x5c, 0x90, 0x98, 0xa0,
                                              0xa8, 0xb0, 0xb4, 0xb8, 0xbc};

    build(0x1604, 0x9cc3, true);
    for (size_t i = 0; i < ARRAY_SIZE(locked_in_bit_0); i++)
        expect_lock(pc.host + locked_in_bit_0[i], 0);
    expect_lock(pc.host + 0x58, 2);
    expect_lock(pc.host + 0x88, 4);
    expect_compared(pc.host + 0x88, 6, true);
    expect_compared(pc.host + 0xa8, 34, true);
    expect_pch(pc.pch[0] + 0xdc, pc.rcba + 0x3800, 0x74, OLD_TCO);
    expect_lock(pc.pch[0] + 0xa0, 4);
}

UNIT_TEST(kaby_lake_with_its_100_series)
{
    build(0x5914, 0x9d4e, false);
    expect_lock(pc.host + 0x88, 4);
    expect_pch(pc.pch[5] + 0xdc, pc.spi, 0x84, NEW_TCO);
    expect_lock(pc.pch[5] + 0xdc, 7);
    expect_lock(pc.pch[2] + 0xa0, 4);
}

UNIT_TEST(alder_lake_with_its_600_series)
{
    build(0x4660, 0x7a84, false);
    expect_lock(pc.host + 0xb8, 0);
    expect_compared(pc.host + 0x88, 4, false);
    expect_pch(pc.pch[5] + 0xdc, pc.spi, 0x84, NEW_TCO);
    expect_lock(pc.pmc + 0x1024, 4);
}

UNIT_TEST(a_hidden_flash_controller_is_unread_and_not_locked)
{
    unsigned unread = 0;

    build(0x5914, 0x9d4e, false);
    memset(pc.pch[5], UINT8_MAX, sizeof(pc.pch[5]));
    for (size_t i = 0; i < row_count; i++)
        unread += !register_read(&rows[i], &(uint64_t){0});
    assert_int_equal(unread, 8);
}

UNIT_TEST(nothing_is_read_of_an_unknown_chipset_or_with_disable_chipset)
{
    for (int disabled = 0; disabled <= 1; disabled++) {
        options.disable = disabled ? BIT(FEATURE_CHIPSET) : 0;
        build(disabled ? 0x5914 : 0x1980, disabled ? 0x9d4e : 0x1b81, false);
        for (size_t i = 0; i < row_count; i++)
            assert_true(register_is_per_cpu(&rows[i]));
    }
    options.disable = 0;
}
