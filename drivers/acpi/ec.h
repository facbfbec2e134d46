/* The embedded controller's protocol (ACPI 6.5, chapter 12), by polling. */
#pragma once

#include "kernel/lib/base.h"

enum { EC_EVENTS_MAX = 100 };

struct ec {
    uint16_t command_port, data_port;
};

/* False if the controller is absent, or takes more than half a second over a byte. */
bool ec_read(const struct ec *ec, uint8_t address, uint8_t *value);
bool ec_write(const struct ec *ec, uint8_t address, uint8_t value);

/* Takes queued events, at most EC_EVENTS_MAX, and returns how many. Their methods do not run. */
unsigned ec_drain_events(const struct ec *ec);
