#include "drivers/console/serial.h"

#include "drivers/console/pci_uart.h"
#include "kernel/cpu/io.h"
#include "kernel/log/console.h"
#include "kernel/log/log.h"
#include "kernel/mm/page.h"
#include "kernel/mm/paging.h"
#include "kernel/options/options.h"
#include "kernel/time/clock.h"

enum {
    DATA,
    INTERRUPT_ENABLE,
    FIFO_CONTROL,
    LINE_CONTROL,
    MODEM_CONTROL,
    LINE_STATUS,
    SCRATCH = 7,
    REGISTERS,
};
enum { DIVISOR_LOW, DIVISOR_HIGH };
enum { INTERRUPT_ID = FIFO_CONTROL, ID_FIFO_ON = 0xc0, FIFO_BYTES = 16 };
enum { LINE_8N1 = 0x03, LINE_DIVISOR_ACCESS = 0x80 };
enum { STATUS_CAN_SEND = 0x20, STATUS_IDLE = 0x40 };
enum { FIFO_ENABLE_AND_CLEAR = 0x07, MODEM_DTR_RTS = 0x03 };
enum { LEGACY_CLOCK_HZ = 1843200, CLOCKS_PER_BIT = 16, SERIALS_MAX = 8 };

/* Longer than a full FIFO takes at the slowest speed. */
#define SEND_TIMEOUT SECOND

struct serial {
    struct console console;
    struct serial_place place; /* of its registers, so never SERIAL_PCI */
    volatile uint8_t *mapped;
    struct pci_uart pci;
    uint16_t divisor;
    bool has_fifo;
    unsigned room; /* bytes that the transmitter takes before it must be asked again */
    bool stuck; /* the transmitter missed a deadline: do not wait for it again until it recovers */
};

static struct serial serials[SERIALS_MAX];
static size_t serial_count;

static struct serial *serial_of(struct console *console)
{
    return container_of(console, struct serial, console);
}

static size_t register_size(const struct serial *serial)
{
    return serial->place.bus == SERIAL_MMIO32 ? sizeof(uint32_t) : sizeof(uint8_t);
}

static uint8_t get(const struct serial *serial, unsigned number)
{
    if (!serial->mapped)
        return inb(serial->place.address + number);
    return mmio_read(serial->mapped + number * register_size(serial), register_size(serial));
}

static void set(const struct serial *serial, unsigned number, uint8_t value)
{
    if (!serial->mapped)
        outb(serial->place.address + number, value);
    else
        mmio_write(serial->mapped + number * register_size(serial), register_size(serial), value);
}

static bool wait_for(struct serial *serial, uint8_t status)
{
    serial->stuck =
        !poll_until(get(serial, LINE_STATUS) & status, serial->stuck ? 0 : SEND_TIMEOUT);
    return !serial->stuck;
}

static void send(struct serial *serial, char c)
{
    if (!serial->room && wait_for(serial, STATUS_CAN_SEND))
        serial->room = serial->has_fifo ? FIFO_BYTES : 1;
    if (serial->room) {
        serial->room--;
        set(serial, DATA, c);
    }
}

static void serial_put(struct console *console, char c)
{
    if (c == '\n')
        send(serial_of(console), '\r');
    send(serial_of(console), c);
}

static void serial_drain(struct console *console)
{
    wait_for(serial_of(console), STATUS_IDLE);
}

static bool holds(const struct serial *serial, uint8_t value)
{
    set(serial, SCRATCH, value);
    return get(serial, SCRATCH) == value;
}

static bool answers(const struct serial *serial)
{
    return holds(serial, 0x5a) && holds(serial, 0xa5);
}

static bool serial_set_up(struct console *console)
{
    struct serial *serial = serial_of(console);

    if (!pci_uart_restore(&serial->pci) || !answers(serial))
        return false;
    serial_drain(console);
    set(serial, LINE_CONTROL, LINE_DIVISOR_ACCESS);
    set(serial, DIVISOR_LOW, serial->divisor & 0xff);
    set(serial, DIVISOR_HIGH, serial->divisor >> 8);
    set(serial, LINE_CONTROL, LINE_8N1);
    set(serial, INTERRUPT_ENABLE, 0);
    set(serial, FIFO_CONTROL, FIFO_ENABLE_AND_CLEAR);
    serial->has_fifo = (get(serial, INTERRUPT_ID) & ID_FIFO_ON) == ID_FIFO_ON;
    serial->room = 0;
    set(serial, MODEM_CONTROL, MODEM_DTR_RTS);
    return true;
}

/* Only firmware knows the clock of most built-in ports, so its divisor is worth keeping. */
static uint16_t choose_divisor(struct serial *serial, enum serial_speed speed)
{
    uint64_t clock = serial->mapped || serial->pci.path.depth ? options.uartclock : LEGACY_CLOCK_HZ;
    uint16_t divisor = 0;

    if (speed == SPEED_OF_FIRMWARE) {
        serial_drain(&serial->console);
        set(serial, LINE_CONTROL, LINE_DIVISOR_ACCESS);
        divisor = get(serial, DIVISOR_HIGH) << 8 | get(serial, DIVISOR_LOW);
        set(serial, LINE_CONTROL, LINE_8N1);
    }
    return divisor ?: (clock / CLOCKS_PER_BIT + options.baud / 2) / options.baud;
}

/* A mistyped address, or a wrong table, must not send the log into RAM. */
static bool reach(struct serial *serial)
{
    phys_t address = serial->place.address;

    if (serial->place.bus == SERIAL_IO)
        return address >= SERIAL_FIRST_PORT && address <= SERIAL_LAST_PORT;

    enum memory_type type = memory_map_type_at(physical_memory(), address);

    if (address < LOW_MEMORY_END || address > DIRECT_MAP_SIZE - PAGE_SIZE ||
        (type != MEMORY_HOLE && type != MEMORY_RESERVED))
        return false;
    serial->mapped = map_device(address, REGISTERS * register_size(serial), UNCACHED);
    return true;
}

static bool is_known(struct serial_place place)
{
    for (size_t i = 0; i < serial_count; i++)
        if (serials[i].place.address == place.address)
            return true;
    return false;
}

bool serial_console_add(struct serial_place place, enum serial_speed speed)
{
    if (serial_count == SERIALS_MAX)
        return false;

    struct serial *serial = &serials[serial_count];

    *serial = (struct serial){
        .console = {.put = serial_put, .drain = serial_drain, .resume = serial_set_up},
        .place = place,
    };
    if (!pci_uart_claim(&serial->pci, &serial->place))
        return false;
    if (is_known(serial->place))
        return true;
    if (!reach(serial) || !answers(serial))
        return false;
    serial_count++;
    serial->divisor = choose_divisor(serial, speed);
    serial_set_up(&serial->console);
    serial_put(&serial->console, '\n'); /* ends whatever line firmware left open */
    console_register(&serial->console);
    return true;
}

void text_add_serial_place(struct text *text, struct serial_place place)
{
    static const char *const names[] = {
        [SERIAL_IO] = "io", [SERIAL_MMIO] = "mmio", [SERIAL_MMIO32] = "mmio32"};
    struct pci_address pci = pci_address_of(place);

    if (place.bus == SERIAL_PCI)
        text_add(text, "pci:%02x:%02x.%x", pci.bus, pci.device, pci.function);
    else
        text_add(text, "%s:%#lx", names[place.bus], place.address);
}

void serial_log_consoles(void)
{
    for (const struct serial *serial = serials; serial < serials + serial_count; serial++) {
        const struct pci_path *path = &serial->pci.path;
        struct text where = TEXT(64);

        text_add_serial_place(&where, serial->place);
        if (path->depth) {
            text_add(&where, " of ");
            text_add_serial_place(&where, pci_place_of(path->functions[path->depth - 1].address));
        }
        log_note("console: 16550 at %s, divisor %u%s", where.data, serial->divisor,
                 serial->stuck ? ", not sending" : "");
    }
}
