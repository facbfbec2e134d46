#include "drivers/acpi/tables.h"

#include "drivers/clock/calibrate.h"
#include "drivers/pci/config.h"
#include "kernel/log/finding.h"
#include "kernel/mm/layout.h"

enum { INITIAL_TABLES = 64 };

static phys_t root_pointer;
static bool usable;

acpi_physical_address acpi_os_get_root_pointer(void)
{
    return root_pointer;
}

static uint32_t read_pm_timer(void)
{
    u64 ticks = 0;

    acpi_read(&ticks, &acpi_gbl_FADT.xpm_timer_block);
    return ticks;
}

/* A window has 1 MiB for each bus. One whose end cannot be mapped is left out. */
static void add_pci_windows(const struct acpi_table_mcfg *mcfg)
{
    for (const struct acpi_mcfg_allocation *w = (const void *)(mcfg + 1);
         (const char *)(w + 1) <= (const char *)mcfg + mcfg->header.length; w++)
        if (w->address && w->address < DIRECT_MAP_SIZE &&
            acpi_os_map_memory(w->address + (w->end_bus_number + 1) * MIB - 1, 1))
            pci_add_window((struct pci_window){w->address, w->pci_segment, w->start_bus_number,
                                               w->end_bus_number});
}

void acpi_tables_init(const void *rsdp)
{
    root_pointer = ACPI_VALIDATE_RSDP_SIG((const char *)rsdp) ? virt_to_phys(rsdp) : 0;

    /* Real AML is written against Windows, which forgives much. */
    acpi_gbl_enable_interpreter_slack = TRUE;

    acpi_status status = acpi_initialize_subsystem();

    if (ACPI_SUCCESS(status))
        status = acpi_initialize_tables(NULL, INITIAL_TABLES, TRUE);
    usable = ACPI_SUCCESS(status) && acpi_gbl_FADT.header.length;
    if (!usable)
        FINDING(FINDING_ACPI, "tables", "no usable ACPI tables (%s)",
                acpi_format_exception(status));
    if (acpi_gbl_FADT.xpm_timer_block.address)
        calibrate_pm_timer = read_pm_timer;

    const struct acpi_table_mcfg *mcfg;

    for (unsigned i = 0; (mcfg = acpi_find_whole_table(ACPI_SIG_MCFG, i, sizeof(*mcfg))); i++)
        add_pci_windows(mcfg);
}

bool acpi_tables_usable(void)
{
    return usable;
}

const void *acpi_find_whole_table(const char *signature, unsigned index, size_t size)
{
    struct acpi_table_header *table;

    if (!usable || ACPI_FAILURE(acpi_get_table((char *)signature, index + 1, &table)))
        return NULL;
    if (table->length < size) {
        FINDING(FINDING_ACPI, signature, "the %s table is ignored: it has %u bytes, and needs %zu",
                signature, table->length, size);
        return NULL;
    }
    return table;
}

const void *acpi_find_table(const char *signature)
{
    return acpi_find_whole_table(signature, 0, sizeof(struct acpi_table_header));
}

void acpi_for_each_madt_entry(enum acpi_madt_type type,
                              void (*visit)(const struct acpi_subtable_header *, void *context),
                              void *context)
{
    /* Kept, since the resume path comes here and must take none of ACPICA's mutexes. */
    static const struct acpi_table_madt *madt;

    if (!madt && !(madt = acpi_find_table(ACPI_SIG_MADT)))
        return;
    for (size_t offset = sizeof(*madt); offset + 2 <= madt->header.length;) {
        const struct acpi_subtable_header *entry = (const void *)((const char *)madt + offset);

        offset += entry->length;
        if (entry->length < sizeof(*entry) || offset > madt->header.length)
            return;
        if (entry->type == type)
            visit(entry, context);
    }
}
