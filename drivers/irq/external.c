#include "drivers/irq/external.h"

#include "drivers/acpi/tables.h"
#include "kernel/cpu/trap.h"
#include "kernel/cpu/x86.h"
#include "kernel/mm/paging.h"
#include "kernel/power/syscore.h"

enum { PIC_MASTER = 0x20, PIC_SLAVE = 0xa0, PIC_BEGIN = 0x11, PIC_8086_MODE = 0x01 };
enum { PIC_CASCADE_LINE = 2, PIC_LINES = 8 };

enum { IOAPIC_SELECT = 0, IOAPIC_DATA = 4 }; /* as indices of 32-bit words */
enum { IOAPIC_VERSION = 0x01, IOAPIC_FIRST_PIN = 0x10 };
enum { PIN_DELIVERY_MODE = 7 << 8, PIN_DELIVER_SMI = 2 << 8, PIN_MASKED = 1 << 16 };

static void mask_pic(uint16_t port, uint8_t first_vector, uint8_t cascade)
{
    outb(port, PIC_BEGIN);
    outb(port + 1, first_vector);
    outb(port + 1, cascade);
    outb(port + 1, PIC_8086_MODE);
    outb(port + 1, 0xff);
}

static void mask_ioapic(const struct acpi_subtable_header *entry, void *context)
{
    phys_t address = ((const struct acpi_madt_io_apic *)entry)->address;
    volatile uint32_t *ioapic = map_device(address, (IOAPIC_DATA + 1) * sizeof(*ioapic), UNCACHED);

    (void)context;
    ioapic[IOAPIC_SELECT] = IOAPIC_VERSION;
    for (unsigned pin = 0, last = ioapic[IOAPIC_DATA] >> 16 & 0xff; pin <= last; pin++) {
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

void external_irqs_init(void)
{
    static struct syscore_ops ops = {.name = "external-irqs", .resume = mask_all};

    mask_all();
    syscore_register(&ops);
}
