/* One traced sleep. cycle_run() gathers evidence; judge.h draws the conclusions. */
#pragma once

#include "tests/suspend/window.h"

struct cycle;

/*
 * How a test departs from the plain cycle: all optional. The hooks concern the boot CPU's tracer,
 * and run with interrupts off unless they say otherwise.
 */
struct scenario {
    /* In place of S3, with interrupts on. */
    void (*go_down)(struct cycle *cycle);
    /* No register is expected to be lost, so the trace may also run throughout. */
    bool keeps_registers;
    /* What the registers hold at the wake is the test's own doing, and so no finding. */
    bool changes_registers;
    /* The event must not come back. */
    bool stays_off;
    /* The test itself cuts the packet stream at the sleep, so it is not sent to be decoded. */
    bool cuts_stream;

    /* After the trace was brought to its place, before the suspend callbacks. */
    void (*before_suspend)(struct cycle *cycle);
    /* At every probe point, after the witnesses; but before them at probe_sleep_resumed. */
    void (*at_probe)(struct cycle *cycle, const struct probe_point *point);
    /* With interrupts on, if the trace went on as it should, before the long workload. */
    void (*after_sleep)(struct cycle *cycle);
};

enum { DUMP_BYTES = 128 };

struct cycle {
    /* Set by the caller. */
    struct test *t;
    struct rig *rig;
    const struct scenario *scenario;
    void *context;     /* the scenario's own */
    uint64_t position; /* where in the ring to sleep; 0 for a seeded place in mid-region */
    bool brief;        /* for a soak: one lap after the wake, and less in the log */

    struct window window;
    uint8_t page_zero_before[DUMP_BYTES], page_zero_after[DUMP_BYTES], decoy_after[DUMP_BYTES];
};

static inline struct tracer *boot_tracer(const struct cycle *cycle)
{
    return &cycle->rig->tracers[0];
}

/* Leaves the events disabled and page 0 as firmware had it. */
void cycle_run(struct cycle *cycle);
