#include "drivers/irq/external.h"

#include "drivers/acpi/tables.h"
#include "drivers/irq/lapic.h"
#include "kernel/cpu/trap.h"
#include "kernel/cpu/x86.h"
#include "kernel/mm/paging.h"
#include "kernel/power/syscore.h"

enum { PIC_MASTER = 0x20, PIC_SLAVE = 0xa0, PIC_BEGIN = 0x11, PIC_8086_MODE = 0x01 };
enum { PIC_CASCADE_LINE = 2, PIC_LINES = 8 };

enum { IOAPIC_SELECT = 0, IOAPIC_DATA = 4 }; /* as indices of 32-bit words */
enum { IOAPIC_VERSION = 0x01, IOAPIC_FIRST_PIN = 0x10 };
enum { PIN_DELIVERY_MODE = 7 << 8, PIN_DELIVER_SMI = 2 << 8, PIN_MASKED = 1 << 16 };
enum { PIN_ACTIVE_LOW = 1 << 13, PIN_DESTINATION_SHIFT = 24, ISA_RTC_LINE = 8 };

static void mask_pic(uint16_t port, uint8_t first_vector, uint8_t cascade)
{
    outb(port, PIC_BEGIN);
    outb(port + 1, first_vector);
    outb(port + 1, cascade);
    outb(port + 1, PIC_8086_MODE);
    outb(port + 1, 0xff);
}

static volatile uint32_t *map_ioapic(const struct acpi_subtable_header *entry)
{
    phys_t address = ((const struct acpi_madt_io_apic *)entry)->address;

    return map_device(address, (IOAPIC_DATA + 1) * sizeof(uint32_t), UNCACHED);
}

static unsigned last_pin(volatile uint32_t *ioapic)
{
    ioapic[IOAPIC_SELECT] = IOAPIC_VERSION;
    return ioapic[IOAPIC_DATA] >> 16 & 0xff;
}

static void mask_ioapic(const struct acpi_subtable_header *entry, void *context)
{
    volatile uint32_t *ioapic = map_ioapic(entry);

    (void)context;
    for (unsigned pin = 0, last = last_pin(ioapic); pin <= last; pin++) {
        ioapic[IOAPIC_SELECT] = IOAPIC_FIRST_PIN + 2 * pin;
        if ((ioapic[IOAPIC_DATA] & PIN_DELIVERY_MODE) != PIN_DELIVER_SMI) /* firmware's own */
            ioapic[IOAPIC_DATA] |= PIN_MASKED;
    }
}

static void mask_all(void)
{
    mask_pic(PIC_MASTER, VECTOR_LEGACY_PIC, 1 << PIC_CASCADE_LINE);
    mask_pic(PIC_SLAVE, VECTOR_LEGACY_PIC + PIC_LINES, PIC_CASCADE_LINE);
    acpi_for_each_madt_entry(ACPI_MADT_TYPE_IO_APIC, mask_ioapic, NULL);
}

struct route {
    uint32_t line; /* the global system interrupt */
    uint32_t entry;
    bool found;
};

static void follow_override(const struct acpi_subtable_header *entry, void *context)
{
    const struct acpi_madt_interrupt_override *override = (const void *)entry;
    struct route *route = context;

    if (override->source_irq != ISA_RTC_LINE)
        return;
    route->line = override->global_irq;
    if ((override->inti_flags & ACPI_MADT_POLARITY_MASK) == ACPI_MADT_POLARITY_ACTIVE_LOW)
        route->entry |= PIN_ACTIVE_LOW;
}

static void route_if_its_line(const struct acpi_subtable_header *entry, void *context)
{
    struct route *route = context;
    uint32_t pin = route->line - ((const struct acpi_madt_io_apic *)entry)->global_irq_base;
    volatile uint32_t *ioapic = map_ioapic(entry);

    if (pin > last_pin(ioapic))
        return;
    ioapic[IOAPIC_SELECT] = IOAPIC_FIRST_PIN + 2 * pin + 1;
    ioapic[IOAPIC_DATA] = lapic_id() << PIN_DESTINATION_SHIFT;
    ioapic[IOAPIC_SELECT] = IOAPIC_FIRST_PIN + 2 * pin;
    ioapic[IOAPIC_DATA] = route->entry;
    route->found = true;
}

/* Always by its edge: one interrupt is all that is wanted, and no handler clears its cause. */
bool external_irq_route_rtc(bool on)
{
    struct route route = {ISA_RTC_LINE, .entry = on ? VECTOR_RTC : VECTOR_RTC | PIN_MASKED};

    acpi_for_each_madt_entry(ACPI_MADT_TYPE_INTERRUPT_OVERRIDE, follow_override, &route);
    if (lapic_id() < UINT8_MAX)
        acpi_for_each_madt_entry(ACPI_MADT_TYPE_IO_APIC, route_if_its_line, &route);
    return route.found;
}

void external_irqs_init(void)
{
    static struct syscore_ops ops = {.name = "external-irqs", .resume = mask_all};

    mask_all();
    syscore_register(&ops);
}
