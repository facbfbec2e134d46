/* Sending a trace to the host, which decodes it with libipt. docs/reference/formats.md has the
 * format. */
#pragma once

#include "tests/harness/test.h"

enum { TRACE_WAYPOINTS = 16, TRACE_FILTERS_MAX = 4 };

/* The way that the traced code is known to have gone, through TRACE_WAYPOINTS evenly spaced places.
 */
struct trace_path {
    uintptr_t first_waypoint, spacing;
    const uint8_t *steps; /* the number of each waypoint that ran, in order */
    size_t count;
};

struct trace_filter {
    uintptr_t first, last;
};

struct trace_export {
    unsigned cpu;
    const uint8_t *bytes; /* oldest first, and no byte that the CPU did not write as trace */
    size_t size;
    bool mid_stream; /* the start is missing, as in a ring: all before the first PSB is lost */
    bool cut_short;  /* the end is missing: the bytes stop before TraceEn was cleared */
    size_t sleep_at; /* the offset of the first byte written after a wake, or 0 */

    /* The address ranges that were set to filter. */
    struct trace_filter filters[TRACE_FILTERS_MAX];
    size_t filter_count;

    /* What the host must find. The instructions count on each side of a sleep, and are 1 or more.
     */
    uint64_t least_instructions;
    struct trace_path path; /* optional */
};

/*
 * Logs the trace, or the last trace_kib of it, or as much round its sleep. False if the run's
 * traces_kib are used up: it is then counted as left out. For one thread at a time, which must not
 * be adding to these bytes.
 *
 * A stretch of a ring decodes only from a PSB on. To get one, clear TraceEn, write 0 to
 * IA32_RTIT_STATUS and set TraceEn again.
 */
bool trace_export(const struct test *t, const struct trace_export *trace);

/* For the run's verdict: adds "; 3 traces are not yet decoded", or nothing if there are none. */
void trace_add_caveat(struct text *verdict);

/* The same for the host: adds " traces=3 traces_left_out=0". */
void trace_add_counts(struct text *words);
