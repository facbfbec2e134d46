#include "drivers/acpi/processors.h"

#include "drivers/acpi/tables.h"

struct walk {
    void (*visit)(uint32_t apic_id, void *context);
    void *context;
    bool seen[UINT8_MAX]; /* firmware may give a low ID both kinds of entry */
};

static void offer(struct walk *walk, uint32_t apic_id)
{
    if (apic_id < ARRAY_SIZE(walk->seen)) {
        if (walk->seen[apic_id])
            return;
        walk->seen[apic_id] = true;
    }
    walk->visit(apic_id, walk->context);
}

static void offer_xapic(const struct acpi_subtable_header *header, void *walk)
{
    const struct acpi_madt_local_apic *cpu = (const void *)header;

    if (header->length >= sizeof(*cpu) && cpu->lapic_flags & ACPI_MADT_ENABLED &&
        cpu->id != UINT8_MAX)
        offer(walk, cpu->id);
}

static void offer_x2apic(const struct acpi_subtable_header *header, void *walk)
{
    const struct acpi_madt_local_x2apic *cpu = (const void *)header;

    if (header->length >= sizeof(*cpu) && cpu->lapic_flags & ACPI_MADT_ENABLED &&
        cpu->local_apic_id != UINT32_MAX)
        offer(walk, cpu->local_apic_id);
}

void acpi_for_each_processor(void (*visit)(uint32_t apic_id, void *context), void *context)
{
    struct walk walk = {.visit = visit, .context = context};

    acpi_for_each_madt_entry(ACPI_MADT_TYPE_LOCAL_APIC, offer_xapic, &walk);
    acpi_for_each_madt_entry(ACPI_MADT_TYPE_LOCAL_X2APIC, offer_x2apic, &walk);
}
