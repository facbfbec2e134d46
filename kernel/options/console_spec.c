#include "kernel/options/console_spec.h"

#include "kernel/lib/string.h"
#include "kernel/lib/utf8.h"
#include "kernel/mm/layout.h"

static bool number_in(struct slice text, uint64_t least, uint64_t most, uint64_t *number)
{
    return slice_to_number(text, number) && *number >= least && *number <= most;
}

static bool hex_up_to(struct slice digits, uint64_t most, uint64_t *number)
{
    struct text prefixed = TEXT(8);

    text_add(&prefixed, "0x%.*s", SLICE_ARGS(digits));
    return digits.length <= 2 && prefixed.length == digits.length + 2 &&
           number_in(slice_of(prefixed.data), 0, most, number);
}

/* As lspci writes it: 00:16.3. */
static bool parse_pci(struct slice item, uint64_t *address)
{
    struct slice bus_digits, device_digits;
    uint64_t bus, device, function;

    if (!slice_split(&item, ':', &bus_digits) || !slice_split(&item, '.', &device_digits) ||
        !item.data || !hex_up_to(bus_digits, 0xff, &bus) ||
        !hex_up_to(device_digits, 0x1f, &device) || !hex_up_to(item, 7, &function))
        return false;
    *address = bus << 8 | device << 3 | function;
    return true;
}

static bool parse_place(struct slice item, struct serial_place *place)
{
    static const uint16_t com_ports[] = {0x3f8, 0x2f8, 0x3e8, 0x2e8};
    const uint64_t last_page = DIRECT_MAP_SIZE - PAGE_SIZE;
    uint64_t number;

    place->bus = SERIAL_IO;
    if (slice_skip(&item, "com")) {
        if (!number_in(item, 1, ARRAY_SIZE(com_ports), &number))
            return false;
        place->address = com_ports[number - 1];
        return true;
    }
    if (slice_skip(&item, "io:"))
        return number_in(item, SERIAL_FIRST_PORT, SERIAL_LAST_PORT, &place->address);
    place->bus = SERIAL_MMIO;
    if (slice_skip(&item, "mmio:"))
        return number_in(item, LOW_MEMORY_END, last_page, &place->address);
    place->bus = SERIAL_MMIO32;
    if (slice_skip(&item, "mmio32:"))
        return number_in(item, LOW_MEMORY_END, last_page, &place->address) &&
               place->address % sizeof(uint32_t) == 0;
    place->bus = SERIAL_PCI;
    return slice_skip(&item, "pci:") && parse_pci(item, &place->address);
}

static bool add_place(struct console_spec *spec, struct slice item)
{
    struct serial_place place;

    if (!parse_place(item, &place))
        return false;
    for (size_t i = 0; i < spec->place_count; i++)
        if (spec->places[i].bus == place.bus && spec->places[i].address == place.address)
            return true;
    if (spec->place_count == SERIAL_PLACES_MAX)
        return false;
    spec->places[spec->place_count++] = place;
    return true;
}

static bool parse(struct slice value, struct console_spec *spec)
{
    for (struct slice item; slice_split(&value, ',', &item);)
        if (slice_equals(item, slice_of("screen")))
            spec->screen = true;
        else if (slice_equals(item, slice_of("acpi")))
            spec->acpi = true;
        else if (slice_equals(item, slice_of("pci")))
            spec->pci = true;
        else if (!add_place(spec, item))
            return false;
    return true;
}

bool console_spec_check(struct slice value, struct text *error)
{
    if (parse(value, &(struct console_spec){0}))
        return true;
    text_add(error,
             "must list screen, acpi, pci, and up to %d of com1 to com4, io:PORT (%#x to %#x), "
             "mmio:ADDRESS, mmio32:ADDRESS and pci:BUS:DEV.FN",
             SERIAL_PLACES_MAX, SERIAL_FIRST_PORT, SERIAL_LAST_PORT);
    return false;
}

struct console_spec console_spec_of(const char *value)
{
    struct console_spec spec = {0};

    parse(slice_of(value), &spec);
    return spec;
}

bool label_check(struct slice value, struct text *error)
{
    struct slice rest = value;
    size_t characters = 0;

    /* A word processor's quotes would end the label at its first space. */
    if (slice_skip(&rest, "\u201c") || slice_skip(&rest, "\u201e")) {
        text_add(error, "must be in straight quotes");
        return false;
    }
    for (size_t length; rest.length; rest.data += length, rest.length -= length, characters++)
        if (!(length = utf8_printable_length(rest))) {
            text_add(error, "must be printable text, saved as UTF-8");
            return false;
        }
    if (characters > LABEL_MAX)
        text_add(error, "must be up to %d characters", LABEL_MAX);
    return characters <= LABEL_MAX;
}
