/* One CPU's trace event, in watched memory. Its functions are to be called on that CPU. */
#pragma once

#include "drivers/pt/pt.h"
#include "tests/harness/pt/evidence.h"
#include "tests/harness/pt/traits.h"

struct trace_shape {
    const char *name, *description;
    bool topa, snapshot;
    size_t region_size, region_count, regions_per_table;
    bool filtered; /* by address and CR3, in a way that lets the whole kernel through */
};

extern const struct trace_shape snapshot_single, snapshot_topa, normal_topa;

struct tracer {
    unsigned cpu;
    struct trace_traits traits;
    uint64_t random;
    struct ring ring;
    struct aux_buffer aux;
    struct event event;
    struct pt_filters filters;
    bool reading;            /* normal mode: a reader takes the data and keeps the event going */
    uint8_t *before, *after; /* room for two copies of the ring */
    bool is_open;
    struct evidence evidence;
};

/* Both return NULL, or why not. The event starts disabled. tracer_close() undoes either. */
const char *tracer_allocate(struct tracer *tracer, const struct trace_shape *shape,
                            struct watch *watch);
const char *tracer_open(struct tracer *tracer, const struct trace_shape *shape);
void tracer_close(struct tracer *tracer);

void tracer_start(struct tracer *tracer);
void tracer_stop(struct tracer *tracer);

/* Runs the workload for at least this many bytes of trace. */
void tracer_run(struct tracer *tracer, size_t bytes);

/*
 * With interrupts off, traces until the position is less than STEER_TOLERANCE past `target`, with
 * a PSB close behind it. False if the trace does not move, or leaves the ring.
 */
enum { STEER_TOLERANCE = 0x200 };
bool tracer_steer(struct tracer *tracer, uint64_t target);

/* Where the driver may go on from `position`: in normal mode it leaves a region that is all but
 * full. */
uint64_t tracer_next_position(const struct tracer *tracer, uint64_t position);
