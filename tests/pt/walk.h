/* Code to trace, whose every branch is known: a walk calls the waypoint that each step names. */
#pragma once

#include "kernel/cpu/fault.h"

/* Each step's TIP takes 3 bytes at least. With padding and no compression it may come to 32. */
enum { WAYPOINT_SPACING = 64, LEAST_BYTES_A_STEP = 3, MOST_BYTES_A_STEP = 32 };

/* `count` is at least 3. What `argument` means is up to each body. */
typedef void walk_body(const uint8_t *steps, size_t count, uint64_t argument);

/* Writes `ctl` to IA32_RTIT_CTL, calls `body`, and clears TraceEn. Gives either write's fault. */
fault_t call_traced(const uint8_t *steps, size_t count, uint64_t argument, walk_body *body,
                    uint64_t ctl);

/* The plain walk. */
walk_body walk;

/* These walk the middle third of the steps in another way. */
walk_body walk_via_ring_1;
walk_body walk_via_cr3;   /* with the argument in CR3 */
walk_body walk_via_pause; /* with TraceEn clear */

/* These take no steps. */
walk_body raise_fault;    /* #UD, which is fixed up */
walk_body direct_jump;    /* a direct jump to direct_jump_target */
walk_body write_to_trace; /* PTWRITE of the argument's 64 bits, then of its low 32 */

/* Places in walk.asm. */
extern const char waypoints[], walk_return[], traced_first[], traced_disable[];
extern const char raise_fault_return[], direct_jump_target[], write_to_trace_32[];

static inline uintptr_t waypoint(unsigned number)
{
    return (uintptr_t)waypoints + (uintptr_t)number * WAYPOINT_SPACING;
}
