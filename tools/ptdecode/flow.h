/* Following a trace through the kernel's code, an instruction at a time. */
#pragma once

#include <intel-pt.h>
#include <stdbool.h>

#include "tools/ptdecode/kernel.h"

enum { WAYPOINTS = 16 };

struct flow_request {
    const struct kernel *kernel;
    bool list_symbols;                /* a line for each run of instructions in one symbol */
    uint64_t first_waypoint, spacing; /* a line for each of them that ran, unless spacing is 0 */
};

/* Prints the lines that docs/reference/formats.md describes. False if any of them is an error. */
bool flow_print(const struct pt_config *config, const struct flow_request *request);
