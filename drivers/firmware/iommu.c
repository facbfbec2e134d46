#include "drivers/firmware/iommu.h"

#include "drivers/acpi/tables.h"
#include "kernel/log/log.h"
#include "kernel/mm/paging.h"
#include "kernel/options/options.h"
#include "kernel/time/clock.h"

/* A unit's registers, as indices of 32-bit words. */
enum { CAPABILITY = 0x08 / 4, COMMAND = 0x18 / 4, STATUS = 0x1c / 4, PROTECTION = 0x64 / 4 };
#define HAS_PROTECTED_RANGES (BIT(5) | BIT(6))
#define TRANSLATION BIT(31)
#define LASTING_COMMANDS UINT32_C(0x96ffffff) /* the other bits each start something once */
#define PROTECTION_ENABLE BIT(31)
#define PROTECTION_IS_ON BIT(0)

#define CHANGE_TIMEOUT SECOND

/* The entry at `at` in a list that ends at `end`, if it is whole and has at least `size` bytes. */
#define FITS(at, length, size, end)                                           \
    ((end) - (const char *)(at) >= (ptrdiff_t)(size) && (length) >= (size) && \
     (length) <= (end) - (const char *)(at))

/* All that lies behind one function of a root bus has the same unit, so the first hop decides. */
static bool lists(const struct acpi_dmar_hardware_unit *unit, struct pci_address root)
{
    const char *end = (const char *)unit + unit->header.length;

    for (const struct acpi_dmar_device_scope *scope = (const void *)(unit + 1);
         FITS(scope, scope->length, sizeof(*scope) + sizeof(struct acpi_dmar_pci_path), end);
         scope = (const void *)((const char *)scope + scope->length)) {
        const struct acpi_dmar_pci_path *hop = (const void *)(scope + 1);

        if ((scope->entry_type == ACPI_DMAR_SCOPE_TYPE_ENDPOINT ||
             scope->entry_type == ACPI_DMAR_SCOPE_TYPE_BRIDGE) &&
            scope->bus == root.bus && hop->device == root.device && hop->function == root.function)
            return true;
    }
    return false;
}

/* The unit for all remaining devices comes last in the table. 0 if there is none. */
static phys_t find_unit(struct pci_address root)
{
    const struct acpi_table_dmar *dmar = acpi_find_whole_table(ACPI_SIG_DMAR, 0, sizeof(*dmar));

    if (!dmar)
        return 0;

    const char *end = (const char *)dmar + dmar->header.length;

    for (const struct acpi_dmar_hardware_unit *unit = (const void *)(dmar + 1);
         FITS(unit, unit->header.length, sizeof(*unit), end) &&
         unit->header.type == ACPI_DMAR_TYPE_HARDWARE_UNIT;
         unit = (const void *)((const char *)unit + unit->header.length))
        if (unit->segment == root.segment &&
            (unit->flags & ACPI_DMAR_INCLUDE_ALL || lists(unit, root)))
            return unit->address;
    return 0;
}

static bool protects(const volatile uint32_t *unit)
{
    return unit[CAPABILITY] & HAS_PROTECTED_RANGES && unit[PROTECTION] & PROTECTION_IS_ON;
}

bool iommu_allow_dma(const struct pci_path *path)
{
    phys_t address = find_unit(path->functions[0].address);

    if (!address || address >= DIRECT_MAP_SIZE)
        return true;

    volatile uint32_t *unit = map_device(address, PAGE_SIZE, UNCACHED);
    uint32_t status = unit[STATUS];

    if (status == UINT32_MAX || !(status & TRANSLATION || protects(unit)))
        return true;
    if (!feature_on(FEATURE_IOMMU))
        return false;
    log_step("turning VT-d's %s off at %#lx; disable=iommu would leave it",
             status & TRANSLATION ? "translation" : "protection", address);
    if (status & TRANSLATION)
        unit[COMMAND] = status & LASTING_COMMANDS & ~TRANSLATION;
    if (protects(unit))
        unit[PROTECTION] &= ~PROTECTION_ENABLE;
    return poll_until(!(unit[STATUS] & TRANSLATION) && !protects(unit), CHANGE_TIMEOUT);
}
