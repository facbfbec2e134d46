/* One traced sleep. cycle_run() only gathers evidence; judge.h draws the conclusions. */
#pragma once

#include "tests/suspend/continuity.h"
#include "tests/suspend/rig.h"
#include "tests/suspend/window.h"

enum { SAMPLE_BYTES = 256, DUMP_BYTES = 128 };

/* How far the cycle got. A stage is left only if all was well in it. */
enum stage { STAGE_STARTING, STAGE_STEERING, STAGE_SLEEPING, STAGE_RESUMING, STAGE_RUNNING_ON };

struct evidence {
    struct window window;
    enum stage stage;

    /* With the trace running, after the suspend callbacks, and first thing at wake. */
    struct pt_registers running, at_sleep, at_wake;
    uint64_t sleep_position;
    bool state_kept;       /* the registers at wake still led to the buffer */
    bool changed_in_sleep; /* the buffer did */

    /* As the driver first set TraceEn after the wake; and after the short workload. */
    bool restarted;
    struct pt_registers at_restart, resumed;
    struct continuity continuity;

    /* The first time that the driver set TraceEn with registers that led elsewhere. */
    bool misdirected;
    struct pt_registers at_misdirection;

    bool sample_wrong;
    bool stalled; /* normal mode: the reader got less than a buffer from the long workload */

    /* After the event was disabled. */
    struct pt_registers at_stop;
    uint64_t aux_head;

    uint8_t page_zero_before[DUMP_BYTES], page_zero_after[DUMP_BYTES], decoy_after[DUMP_BYTES];
};

/* Leaves the event disabled and page 0 as firmware had it. */
void cycle_run(struct test *t, struct rig *rig, struct evidence *evidence);
