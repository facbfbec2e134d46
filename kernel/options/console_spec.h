/* The value of `console=`. */
#pragma once

#include "kernel/lib/slice.h"
#include "kernel/lib/text.h"

enum { SERIAL_CONSOLES_MAX = 4 };

struct console_spec {
    bool screen;
    size_t port_count;
    uint16_t ports[SERIAL_CONSOLES_MAX];
};

bool console_spec_check(struct slice value, struct text *error);

/* For a value that passed the check. */
struct console_spec console_spec_of(const char *value);
