// Built with: drivers/usb/handoff.c drivers/usb/error.c drivers/firmware/iommu.c kernel/lib/text.c
// Built with: $(STAND_INS)
/* What no emulator has: firmware that holds an xHCI, and VT-d with several units or with ranges. */
#include "drivers/acpi/tables.h"
#include "drivers/firmware/iommu.h"
#include "drivers/usb/handoff.h"
#include "drivers/usb/registers.h"
#include "kernel/log/log.h"
#include "kernel/mm/paging.h"
#include "kernel/options/options.h"
#include "kernel/power/syscore.h"
#include "kernel/time/watchdog.h"
#include "tests/host/unit/unit.h"

enum { XHCI = 0x10000, OPERATIONAL = 0x20, LEGACY = 0x2118, SMIS = LEGACY + 1 };
enum { BIOS_OWNED = 1 << 16, OS_OWNED = 1 << 24, XHCI_DEVICE = 20 };
enum { CAPABILITY = 0x08 / 4, COMMAND = 0x18 / 4, STATUS = 0x1c / 4, PROTECTION = 0x64 / 4 };

static uint32_t xhci[XHCI_MAPPED_SIZE / 4], units[3][PAGE_SIZE / 4];
static struct syscore_ops *registered;
static bool firmware_lets_go, decodes;
static unsigned notes;

struct options options;

/* clang-format off */
void log_step(const char *format, ...) { assert_non_null(strstr(format, "disable=")); }
void log_note(const char *format, ...) { notes += !!strstr(format, "did not let go"); }
void syscore_register(struct syscore_ops *ops) { registered = ops; }
bool pci_find_function(struct pci_address *at, const bool *buses) { return !buses && !at->function; }
bool pci_memory_answers(struct pci_address at) { return decodes && !at.function; }
phys_t pci_memory_bar(struct pci_address at, unsigned index) { return XHCI + at.function + index; }
/* clang-format on */

uint32_t pci_read(struct pci_address at, unsigned offset, unsigned size)
{
    return at.function ? UINT32_MAX : 0x0c033000 >> 8 * (offset % 4) & (BIT(8 * size) - 1);
}

void *map_device(phys_t start, uint64_t size, enum cache_mode mode)
{
    assert_true(mode == UNCACHED && size <= sizeof(xhci));
    return start == XHCI ? xhci : units[start / PAGE_SIZE - 1];
}

/* The driver calls this while it waits, so firmware and the controller act here. */
void watchdog_feed(void)
{
    if (firmware_lets_go && xhci[LEGACY] & OS_OWNED)
        xhci[LEGACY] &= ~BIOS_OWNED;
    xhci[OPERATIONAL + USBSTS] = xhci[OPERATIONAL + USBCMD] & USBCMD_RUN ? 0 : USBSTS_HCH;
}

/* As on Intel's chipsets, the legacy capability is not the first. */
static void firmware_drives_it(bool lets_go)
{
    xhci[CAPLENGTH] = 4 * OPERATIONAL;
    xhci[HCCPARAMS1] = (LEGACY - 0xfc) << 16;
    xhci[LEGACY - 0xfc] = CAPABILITY_PROTOCOL | 0xfc << 8;
    xhci[LEGACY] = CAPABILITY_LEGACY | BIOS_OWNED;
    xhci[SMIS] = 0xe011 | BIT(1); /* every SMI is on, and so is a reserved bit */
    xhci[OPERATIONAL + USBCMD] = USBCMD_RUN | USBCMD_INTERRUPTS;
    firmware_lets_go = lets_go;
}

static bool is_taken(void)
{
    return xhci[LEGACY] == (CAPABILITY_LEGACY | OS_OWNED) && xhci[SMIS] == (0xe0000000 | BIT(1)) &&
           !xhci[OPERATIONAL + USBCMD];
}

UNIT_TEST(the_controller_is_taken_at_boot_and_at_each_wake_by_force_if_need_be)
{
    decodes = true;
    firmware_drives_it(true);
    xhci_take_all();
    assert_true(is_taken() && notes == 0);
    firmware_drives_it(false);
    decodes = false;
    registered->resume();
    assert_false(is_taken());
    decodes = true;
    registered->resume();
    assert_true(is_taken() && notes == 1);
}

/* The first unit serves the display, the second a root port, and the third all the rest. */
const void *acpi_find_whole_table(const char *signature, unsigned index, size_t size)
{
    static const struct PACKED {
        struct acpi_table_dmar dmar;
        struct PACKED {
            struct acpi_dmar_hardware_unit unit;
            struct acpi_dmar_device_scope scope;
            struct acpi_dmar_pci_path path;
        } units[3];
    } table = {
        {.header.length = sizeof(table)},
        {{{{0, 24}, .address = PAGE_SIZE}, {ACPI_DMAR_SCOPE_TYPE_ENDPOINT, 8, 0, 0, 0}, {2, 0}},
         {{{0, 24}, .address = 2 * PAGE_SIZE}, {ACPI_DMAR_SCOPE_TYPE_BRIDGE, 8, 0, 0, 0}, {7, 0}},
         {{{0, 24}, ACPI_DMAR_INCLUDE_ALL, .address = 3 * PAGE_SIZE},
          {ACPI_DMAR_SCOPE_TYPE_IOAPIC, 8, 0, 0, 0},
          {31, 0}}},
    };

    return !strcmp(signature, "DMAR") && !index && size <= sizeof(table) ? &table : NULL;
}

/* These units never obey. Returns a bit for each that was told to drop its protection. */
static unsigned units_asked_for(uint8_t device)
{
    struct pci_path path = {1, {{.address.device = device}}};
    unsigned asked = 0;

    for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
        units[i][CAPABILITY] = BIT(5);
        units[i][COMMAND] = 0;
        units[i][STATUS] = 0xc2000000; /* translation, a root table, and interrupt remapping */
        units[i][PROTECTION] = 0x80000001;
    }
    assert_false(iommu_allow_dma(&path));
    for (size_t i = 0; i < ARRAY_SIZE(units); i++)
        asked |= (units[i][COMMAND] == 0x02000000 && units[i][PROTECTION] == 1) << i;
    return asked;
}

UNIT_TEST(only_the_controllers_own_vtd_unit_is_changed_and_only_if_allowed)
{
    assert_int_equal(units_asked_for(7), BIT(1));
    assert_int_equal(units_asked_for(XHCI_DEVICE), BIT(2));
    options.disable = BIT(FEATURE_IOMMU);
    assert_int_equal(units_asked_for(XHCI_DEVICE), 0);
}
