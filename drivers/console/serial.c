#include "drivers/console/serial.h"

#include "kernel/cpu/x86.h"
#include "kernel/log/console.h"
#include "kernel/options/console_spec.h"
#include "kernel/time/clock.h"

enum {
    DATA,
    INTERRUPT_ENABLE,
    FIFO_CONTROL,
    LINE_CONTROL,
    MODEM_CONTROL,
    LINE_STATUS,
    SCRATCH = 7
};
enum { DIVISOR_LOW, DIVISOR_HIGH };
enum { LINE_8N1 = 0x03, LINE_DIVISOR_ACCESS = 0x80 };
enum { STATUS_CAN_SEND = 0x20, STATUS_IDLE = 0x40 };
enum { FIFO_ENABLE_AND_CLEAR = 0x07, MODEM_DTR_RTS = 0x03, FASTEST_BAUD = 115200 };

/* Longer than a full FIFO takes at the slowest speed. */
#define SEND_TIMEOUT SECOND

struct serial {
    struct console console;
    uint16_t port, divisor;
    bool stuck; /* the transmitter missed a deadline: do not wait for it again until it recovers */
};

static struct serial *serial_of(struct console *console)
{
    return container_of(console, struct serial, console);
}

static bool wait_for(struct serial *serial, uint8_t status)
{
    serial->stuck =
        !poll_until(inb(serial->port + LINE_STATUS) & status, serial->stuck ? 0 : SEND_TIMEOUT);
    return !serial->stuck;
}

static void send(struct serial *serial, char c)
{
    if (wait_for(serial, STATUS_CAN_SEND))
        outb(serial->port + DATA, c);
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

static bool serial_set_up(struct console *console)
{
    struct serial *serial = serial_of(console);

    serial_drain(console);
    outb(serial->port + LINE_CONTROL, LINE_DIVISOR_ACCESS);
    outb(serial->port + DIVISOR_LOW, serial->divisor & 0xff);
    outb(serial->port + DIVISOR_HIGH, serial->divisor >> 8);
    outb(serial->port + LINE_CONTROL, LINE_8N1);
    outb(serial->port + INTERRUPT_ENABLE, 0);
    outb(serial->port + FIFO_CONTROL, FIFO_ENABLE_AND_CLEAR);
    outb(serial->port + MODEM_CONTROL, MODEM_DTR_RTS);
    return true;
}

static bool holds(uint16_t port, uint8_t value)
{
    outb(port + SCRATCH, value);
    return inb(port + SCRATCH) == value;
}

bool serial_console_add(uint16_t port, unsigned baud)
{
    static struct serial serials[SERIAL_PLACES_MAX];
    static size_t count;

    if (count == ARRAY_SIZE(serials) || !holds(port, 0x5a) || !holds(port, 0xa5))
        return false;

    struct serial *serial = &serials[count++];

    *serial = (struct serial){
        .console = {.put = serial_put, .drain = serial_drain, .resume = serial_set_up},
        .port = port,
        .divisor = (FASTEST_BAUD + baud / 2) / baud,
    };
    serial_set_up(&serial->console);
    serial_put(&serial->console, '\n'); /* ends whatever line firmware left open */
    console_register(&serial->console);
    return true;
}
