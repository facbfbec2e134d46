/* What the witnesses saw of one CPU's trace in one cycle. */
#pragma once

#include "tests/harness/pt/continuity.h"
#include "tests/harness/pt/registers.h"

enum { SAMPLE_BYTES = 256 };

/* How far the cycle got. A stage is left only if all was well in it. */
enum stage { STAGE_STARTING, STAGE_STEERING, STAGE_SLEEPING, STAGE_RESUMING, STAGE_RUNNING_ON };

struct evidence {
    enum stage stage;

    /* With the trace running, after the driver stopped it for the sleep, and first thing at wake.
     */
    struct pt_registers running, at_sleep, at_wake;
    uint64_t sleep_position;
    bool woke;             /* the processor's state was lost and restored */
    bool state_kept;       /* and yet the registers at wake led to the buffer */
    bool changed_in_sleep; /* the buffer did, with the trace stopped */

    /* As the driver first set TraceEn after the wake; and after the short workload. */
    bool restarted;
    struct pt_registers at_restart, resumed;
    struct continuity continuity;
    size_t bytes_resumed;
    bool traced; /* the trace went on in its buffer, from where it should */

    unsigned enables;         /* how often the driver has set TraceEn */
    uint64_t enable_position; /* where in the ring, the last time */

    /* The first time that it did so with registers that led elsewhere. */
    bool misdirected;
    struct pt_registers at_misdirection;

    bool sample_wrong;

    /* After the long workload. */
    uint64_t bad_status; /* STATUS, if it said that the trace had ended */
    bool stalled;        /* normal mode: the reader got too little */
    bool left_unwritten; /* snapshot mode: the page at `unwritten_offset` got no trace */
    size_t unwritten_offset;

    /* After the event was disabled. */
    bool stopped;
    struct pt_registers at_stop;
    uint64_t aux_head;
    bool head_right;
};
