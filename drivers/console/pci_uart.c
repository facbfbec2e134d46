#include "drivers/console/pci_uart.h"

#include "kernel/mm/paging.h"

enum { BAR_IS_IO = 1, CLASS_SERIAL = 0x0700, CLASS_COMMUNICATION = 0x0780 };
enum { INTERFACE_16550 = 2, INTERFACE_16950 = 6 };
enum { LPSS_PRIVATE_OFFSET = 0x200, LPSS_RESETS = 1, LPSS_OUT_OF_RESET = 7 };

/* COM1 to COM4 lie below this. They start so early that PCI is left alone for them. */
enum { LEGACY_PORTS_END = 0x400 };

struct pci_address pci_address_of(struct serial_place place)
{
    return (struct pci_address){0, place.address >> 8, place.address >> 3 & 0x1f,
                                place.address & 7};
}

struct serial_place pci_place_of(struct pci_address function)
{
    return (struct serial_place){SERIAL_PCI,
                                 function.bus << 8 | function.device << 3 | function.function};
}

void pci_for_each_uart(void (*visit)(struct serial_place place))
{
    for_each_pci_function (function) {
        unsigned interface = pci_read(function, PCI_INTERFACE, 1);

        if (pci_read(function, PCI_CLASS, 2) == CLASS_SERIAL && interface >= INTERFACE_16550 &&
            interface <= INTERFACE_16950)
            visit(pci_place_of(function));
    }
}

static bool is_lpss(struct pci_address function)
{
    return pci_read(function, PCI_VENDOR, 2) == PCI_VENDOR_INTEL &&
           pci_read(function, PCI_CLASS, 2) == CLASS_COMMUNICATION;
}

/* The address is 0 if the function cannot be a serial port. */
static struct serial_place registers_of(struct pci_address function)
{
    uint32_t bar = pci_read(function, PCI_BAR_0, 4), class = pci_read(function, PCI_CLASS, 2);

    if (class != CLASS_SERIAL && class != CLASS_COMMUNICATION)
        return (struct serial_place){0};
    if (bar & BAR_IS_IO)
        return (struct serial_place){SERIAL_IO, align_down(bar, 4)};
    return (struct serial_place){is_lpss(function) ? SERIAL_MMIO32 : SERIAL_MMIO,
                                 pci_memory_bar(function, 0)};
}

static bool find_owner(struct serial_place registers, struct pci_address *owner)
{
    for_each_pci_function (function) {
        *owner = function;
        if (registers_of(function).address == registers.address)
            return true;
    }
    return false;
}

static void save_lpss(struct pci_uart *uart, phys_t registers)
{
    uart->lpss = map_device(registers + LPSS_PRIVATE_OFFSET, sizeof(uart->lpss_saved), UNCACHED);
    uart->lpss[LPSS_RESETS] = LPSS_OUT_OF_RESET; /* firmware leaves an unused port in reset */
    for (size_t i = 0; i < LPSS_PRIVATE_WORDS; i++)
        uart->lpss_saved[i] = uart->lpss[i];
}

bool pci_uart_claim(struct pci_uart *uart, struct serial_place *place)
{
    struct pci_address function = pci_address_of(*place);

    if (place->bus == SERIAL_PCI)
        *place = registers_of(function);
    else if (place->address < LEGACY_PORTS_END || !find_owner(*place, &function))
        return true;
    if (!place->address)
        return false;
    pci_path_save(&uart->path, function,
                  place->bus == SERIAL_IO ? PCI_DECODE_IO : PCI_DECODE_MEMORY);
    pci_uart_restore(uart);
    if (place->bus == SERIAL_MMIO32 && is_lpss(function))
        save_lpss(uart, place->address);
    return true;
}

bool pci_uart_restore(const struct pci_uart *uart)
{
    if (!pci_path_restore(&uart->path, 0))
        return false;
    if (uart->lpss) {
        uart->lpss[LPSS_RESETS] = LPSS_OUT_OF_RESET;
        for (size_t i = 0; i < LPSS_PRIVATE_WORDS; i++)
            uart->lpss[i] = uart->lpss_saved[i];
    }
    return true;
}
