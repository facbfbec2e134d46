/* The two views of a trace: its packets, and its path through the kernel's code. */
#pragma once

#include <intel-pt.h>
#include <stdbool.h>

#include "tools/ptdecode/kernel.h"

enum exit_status {
    STATUS_DECODED = 0,
    STATUS_BAD_TRACE = 1, /* the output has a line for each error */
    STATUS_UNUSABLE = 2,  /* a bad argument or file: nothing is known about the trace */
};

enum { WAYPOINTS = 16 };

struct flow_request {
    const struct kernel *kernel;
    bool list_symbols;                /* a line for each run of instructions in one symbol */
    uint64_t first_waypoint, spacing; /* a line for each of them that ran, unless spacing is 0 */
    bool nlip;                        /* the CPU may put the next address in a FUP */
};

/* Prints a line for each packet, from the first PSB if any. False if some bytes were no packet. */
bool packets_print(const struct pt_config *config);

/*
 * If the last FUP up to `offset` holds the address after the instruction at `ip`, rewrites it to
 * hold `ip`. False if it does not.
 */
bool nlip_mend_fup(const struct pt_config *config, uint64_t offset, uint64_t ip, uint8_t size);

/* Prints the lines that docs/reference/formats.md describes. False if any of them is an error. */
bool flow_print(const struct pt_config *config, const struct flow_request *request);
