#include "drivers/console/pci_uart.h"

#include "kernel/mm/paging.h"

/* Words of the configuration header. */
enum { ID, COMMAND, CLASS, TYPE, BAR_0, BAR_1, BRIDGE_BUSES, ENDPOINT_LAST_BAR = 9 };
enum { DECODE_IO = 1, DECODE_MEMORY = 2, BAR_IS_IO = 1, BAR_IS_64_BIT = 4 };
enum { CLASS_SERIAL = 0x0700, CLASS_OTHER_COMMUNICATION = 0x0780, CLASS_BRIDGE = 0x0604 };
enum { INTERFACE_16550 = 2, INTERFACE_16950 = 6, VENDOR_INTEL = 0x8086, VENDOR_NONE = 0xffff };
enum { FUNCTIONS = 0x10000, FUNCTIONS_PER_DEVICE = 8 };
enum { LPSS_PRIVATE_OFFSET = 0x200, LPSS_RESETS = 1, LPSS_OUT_OF_RESET = 7 };
#define TYPE_MULTIFUNCTION BIT(23)

/* COM1 to COM4 lie below this. They start so early that PCI is left alone for them. */
enum { LEGACY_PORTS_END = 0x400 };

struct pci_address pci_address_of(struct serial_place place)
{
    return (struct pci_address){.bus = place.address >> 8,
                                .device = place.address >> 3 & 0x1f,
                                .function = place.address & 7};
}

static uint32_t read_word(struct serial_place place, unsigned word)
{
    return pci_read(pci_address_of(place), word * sizeof(uint32_t), sizeof(uint32_t));
}

static unsigned class_of(struct serial_place place)
{
    return read_word(place, CLASS) >> 16;
}

static bool is_present(struct serial_place place)
{
    return (uint16_t)read_word(place, ID) != VENDOR_NONE;
}

/* The first function at or after `number`. Every bus is tried, since there can be several roots. */
static struct serial_place next_function(uint64_t number)
{
    for (; number < FUNCTIONS; number++) {
        struct serial_place first = {SERIAL_PCI, align_down(number, FUNCTIONS_PER_DEVICE)};

        if (!is_present(first) ||
            (number != first.address && !(read_word(first, TYPE) & TYPE_MULTIFUNCTION)))
            number |= FUNCTIONS_PER_DEVICE - 1;
        else if (is_present((struct serial_place){SERIAL_PCI, number}))
            break;
    }
    return (struct serial_place){SERIAL_PCI, number};
}

void pci_for_each_uart(void (*visit)(struct serial_place place))
{
    for (struct serial_place at = next_function(0); at.address < FUNCTIONS;
         at = next_function(at.address + 1)) {
        uint8_t interface = read_word(at, CLASS) >> 8;

        if (class_of(at) == CLASS_SERIAL && interface >= INTERFACE_16550 &&
            interface <= INTERFACE_16950)
            visit(at);
    }
}

static bool is_lpss(struct serial_place function)
{
    return (uint16_t)read_word(function, ID) == VENDOR_INTEL &&
           class_of(function) == CLASS_OTHER_COMMUNICATION;
}

/* The address is 0 if the function can be no serial port. */
static struct serial_place registers_of(struct serial_place function)
{
    uint32_t bar = read_word(function, BAR_0);
    uint64_t high = bar & BAR_IS_64_BIT ? read_word(function, BAR_1) : 0;

    if (class_of(function) != CLASS_SERIAL && class_of(function) != CLASS_OTHER_COMMUNICATION)
        return (struct serial_place){0};
    if (bar & BAR_IS_IO)
        return (struct serial_place){SERIAL_IO, align_down(bar, 4)};
    return (struct serial_place){is_lpss(function) ? SERIAL_MMIO32 : SERIAL_MMIO,
                                 high << 32 | align_down(bar, 16)};
}

static void save(struct pci_uart *uart, struct serial_place place, uint32_t decode)
{
    struct pci_function *function = &uart->path[uart->depth++];

    function->place = place;
    for (unsigned word = 0; word < PCI_HEADER_WORDS; word++)
        function->header[word] = read_word(place, word);
    function->header[COMMAND] |= decode; /* firmware enables only what it uses itself */
}

/* A bridge's bus number is below those behind it, so this meets them from the root down. */
static void save_path(struct pci_uart *uart, struct serial_place port, uint32_t decode)
{
    uint8_t bus = pci_address_of(port).bus;

    for (struct serial_place at = next_function(0);
         at.address < port.address && uart->depth < PCI_DEPTH_MAX - 1;
         at = next_function(at.address + 1)) {
        uint32_t buses = read_word(at, BRIDGE_BUSES);
        uint8_t first = buses >> 8, last = buses >> 16;

        if (class_of(at) == CLASS_BRIDGE && first && first <= bus && bus <= last)
            save(uart, at, decode);
    }
    save(uart, port, decode);
}

static struct serial_place find_owner(struct serial_place registers)
{
    struct serial_place at = next_function(0);

    while (at.address < FUNCTIONS && registers_of(at).address != registers.address)
        at = next_function(at.address + 1);
    return at;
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
    struct serial_place function = *place;

    if (place->bus == SERIAL_PCI)
        *place = registers_of(function);
    else if (place->address < LEGACY_PORTS_END ||
             (function = find_owner(*place)).address == FUNCTIONS)
        return true;
    if (!place->address)
        return false;
    save_path(uart, function, place->bus == SERIAL_IO ? DECODE_IO : DECODE_MEMORY);
    pci_uart_restore(uart);
    if (place->bus == SERIAL_MMIO32 && is_lpss(function))
        save_lpss(uart, place->address);
    return true;
}

static bool restore_function(const struct pci_function *function, unsigned last_word)
{
    struct pci_address address = pci_address_of(function->place);

    if (read_word(function->place, ID) != function->header[ID])
        return false;
    for (unsigned word = BAR_0; word <= last_word; word++)
        if (read_word(function->place, word) != function->header[word])
            pci_write(address, word * sizeof(uint32_t), sizeof(uint32_t), function->header[word]);
    pci_write(address, COMMAND * sizeof(uint32_t), sizeof(uint16_t), function->header[COMMAND]);
    return true;
}

bool pci_uart_restore(const struct pci_uart *uart)
{
    for (size_t i = 0; i < uart->depth; i++)
        if (!restore_function(&uart->path[i],
                              i + 1 < uart->depth ? PCI_HEADER_WORDS - 1 : ENDPOINT_LAST_BAR))
            return false;
    if (uart->lpss) {
        uart->lpss[LPSS_RESETS] = LPSS_OUT_OF_RESET;
        for (size_t i = 0; i < LPSS_PRIVATE_WORDS; i++)
            uart->lpss[i] = uart->lpss_saved[i];
    }
    return true;
}
