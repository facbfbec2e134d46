#include "drivers/acpi/ec.h"

#include "kernel/cpu/x86.h"
#include "kernel/time/clock.h"

enum { OUTPUT_FULL = 0x01, INPUT_FULL = 0x02, EVENT_PENDING = 0x20, NOTHING_THERE = 0xff };
enum { COMMAND_READ = 0x80, COMMAND_WRITE = 0x81, COMMAND_QUERY = 0x84 };

#define BYTE_TIMEOUT (500 * MILLISECOND)
/* The controller is a slow processor, and some serve each read of the status in software. */
#define POLL_PAUSE (50 * MICROSECOND)

static bool status_is(const struct ec *ec, uint8_t mask, uint8_t wanted)
{
    clock_delay(POLL_PAUSE);
    return (inb(ec->command_port) & mask) == wanted;
}

static bool await_input_empty(const struct ec *ec)
{
    return poll_until(status_is(ec, INPUT_FULL, 0), BYTE_TIMEOUT);
}

static bool send(const struct ec *ec, uint16_t port, uint8_t byte)
{
    outb(port, byte);
    return await_input_empty(ec);
}

static bool receive(const struct ec *ec, uint8_t *byte)
{
    if (!poll_until(status_is(ec, OUTPUT_FULL, OUTPUT_FULL), BYTE_TIMEOUT))
        return false;
    *byte = inb(ec->data_port);
    return true;
}

static bool begin(const struct ec *ec, uint8_t command)
{
    if (inb(ec->command_port) == NOTHING_THERE || !await_input_empty(ec))
        return false;
    /* An answer that nobody fetched would be taken for the next one. */
    if (inb(ec->command_port) & OUTPUT_FULL)
        inb(ec->data_port);
    return send(ec, ec->command_port, command);
}

bool ec_read(const struct ec *ec, uint8_t address, uint8_t *value)
{
    return begin(ec, COMMAND_READ) && send(ec, ec->data_port, address) && receive(ec, value);
}

bool ec_write(const struct ec *ec, uint8_t address, uint8_t value)
{
    return begin(ec, COMMAND_WRITE) && send(ec, ec->data_port, address) &&
           send(ec, ec->data_port, value);
}

unsigned ec_drain_events(const struct ec *ec)
{
    unsigned count = 0;
    uint8_t event;

    while (count < EC_EVENTS_MAX && inb(ec->command_port) & EVENT_PENDING &&
           begin(ec, COMMAND_QUERY) && receive(ec, &event) && event)
        count++;
    return count;
}
