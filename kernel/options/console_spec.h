/* The values of `console=` and `label=`. */
#pragma once

#include "kernel/lib/slice.h"
#include "kernel/lib/text.h"

enum { SERIAL_PLACES_MAX = 4, LABEL_MAX = 64 };

/* Lower ports belong to the chipset, where a probe could reset the machine. */
enum { SERIAL_FIRST_PORT = 0x100, SERIAL_LAST_PORT = 0xfff8 };

/* Where a 16550 is. Under SERIAL_MMIO32 its registers are four bytes wide. */
struct serial_place {
    enum { SERIAL_IO, SERIAL_MMIO, SERIAL_MMIO32, SERIAL_PCI } bus;
    uint64_t address; /* for SERIAL_PCI, bus << 8 | device << 3 | function */
};

struct console_spec {
    bool screen;
    bool acpi, pci; /* look for more ports there */
    size_t place_count;
    struct serial_place places[SERIAL_PLACES_MAX];
};

bool console_spec_check(struct slice value, struct text *error);

/* For a value that passed the check. */
struct console_spec console_spec_of(const char *value);

bool label_check(struct slice value, struct text *error);
