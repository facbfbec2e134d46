/* What the witnesses saw of one CPU's trace in one cycle. */
#pragma once

#include "kernel/log/finding.h"
#include "tests/harness/pt/continuity.h"
#include "tests/harness/pt/registers.h"

enum { SAMPLE_BYTES = 256 };

/* How far the cycle got. A stage is left only if all was well in it. */
enum stage { STAGE_STARTING, STAGE_STEERING, STAGE_SLEEPING, STAGE_RESUMING, STAGE_RUNNING_ON };

struct evidence {
    enum stage stage;

    /* OUTPUT_BASE before any CPU started, and just before this one did. */
    uint64_t base_before, base_at_start;

    /* With the trace running, after the driver stopped it, and first thing at the wake. */
    struct pt_registers running, at_sleep, at_wake;
    bool stuck; /* the trace could not be brought to its place */
    uint64_t sleep_position;
    bool woke;       /* the processor's state was lost and restored */
    bool state_kept; /* and yet the registers at wake led to the buffer */

    /* The first stretch of the buffer that changed during the sleep, with the trace stopped. */
    struct span changed_in_sleep;
    uint8_t changed_bytes[FINDING_BYTES_MAX];

    /* As the driver first set TraceEn after the wake; and after the short workload. */
    bool restarted;
    struct pt_registers at_restart, resumed;
    struct continuity continuity;
    size_t bytes_resumed;
    bool traced; /* the trace went on in its buffer, from where it should */

    unsigned enables;         /* how often the driver has set TraceEn */
    uint64_t enable_position; /* where in the ring, the last time */

    /* Normal mode: the AUX head at the latest start that followed a loss of trace, and the losses.
     */
    uint64_t unbroken_from;
    unsigned truncations;
    uint64_t unbroken_bytes; /* from there to the sleep */

    /* The first time that it did so with registers that led elsewhere. */
    bool misdirected;
    struct pt_registers at_misdirection;

    bool sample_wrong;

    /* After the long workload. */
    struct pt_registers after_laps;
    bool stalled;        /* normal mode: the reader got too little */
    bool left_unwritten; /* snapshot mode: the page at `unwritten_offset` got no trace */
    size_t unwritten_offset;
    bool passed_stop; /* normal mode: with no reader and no PMI, the trace never stopped */

    /* After the event was disabled. */
    bool stopped;
    struct pt_registers at_stop;
    uint64_t aux_head;
    bool head_right;
};
