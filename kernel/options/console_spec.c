#include "kernel/options/console_spec.h"

/* Lower ports belong to the chipset, where a probe could reset the machine. */
enum { FIRST_PORT = 0x100, LAST_PORT = 0xfff8 };

/* 0 if `item` names no serial port. */
static uint16_t port_of(struct slice item)
{
    static const uint16_t com_ports[] = {0x3f8, 0x2f8, 0x3e8, 0x2e8};
    uint64_t number;

    if (slice_skip(&item, "com")) {
        if (slice_to_number(item, &number) && number >= 1 && number <= ARRAY_SIZE(com_ports))
            return com_ports[number - 1];
    } else if (slice_skip(&item, "io:")) {
        if (slice_to_number(item, &number) && number >= FIRST_PORT && number <= LAST_PORT)
            return (uint16_t)number;
    }
    return 0;
}

static bool add_port(struct console_spec *spec, uint16_t port)
{
    for (size_t i = 0; i < spec->port_count; i++)
        if (spec->ports[i] == port)
            return true;
    if (!port || spec->port_count == SERIAL_CONSOLES_MAX)
        return false;
    spec->ports[spec->port_count++] = port;
    return true;
}

static bool parse(struct slice value, struct console_spec *spec)
{
    for (struct slice item; slice_split(&value, ',', &item);)
        if (slice_equals(item, slice_of("screen")))
            spec->screen = true;
        else if (!add_port(spec, port_of(item)))
            return false;
    return true;
}

bool console_spec_check(struct slice value, struct text *error)
{
    if (parse(value, &(struct console_spec){0}))
        return true;
    text_add(error, "must list screen, and up to %d of com1 to com4 and io:PORT (%#x to %#x)",
             SERIAL_CONSOLES_MAX, FIRST_PORT, LAST_PORT);
    return false;
}

struct console_spec console_spec_of(const char *value)
{
    struct console_spec spec = {0};

    parse(slice_of(value), &spec);
    return spec;
}
