/* Traces one walk, checks what must hold of every trace, and captures it. */
#pragma once

#include "tests/pt/msrs.h"
#include "tests/pt/output.h"
#include "tests/pt/walk.h"

#define TRACE_KERNEL (RTIT_CTL_OS | RTIT_CTL_BRANCH_EN)

/* The size of the default output, and the steps that fit a page even with the longest packets. */
#define ROOMY_OUTPUT (64 * KIB)
enum { SHORT_WALK = 120 };

/* A field that is left out gets the value in brackets. */
struct traced_walk {
    const struct output *output; /* [a new one, of ROOMY_OUTPUT bytes] */
    uint64_t from;               /* the position at which the trace starts */
    uint64_t ctl;                /* [TRACE_KERNEL]; TraceEn and ToPA are added */
    walk_body *body;             /* [walk] */
    uint64_t argument;
    size_t steps; /* [SHORT_WALK]: each waypoint in order, then random ones */

    /* Which steps the settings let through. */
    enum { SHOWS_ALL, SHOWS_MIDDLE_THIRD, SHOWS_OUTER_THIRDS, SHOWS_NOTHING } shows;
    uint16_t hidden_waypoints, stop_waypoints; /* a bit for each */

    bool every_branch; /* judge each branch, not just the steps; for a plain walk that shows all */

    /* What else is meant to happen. */
    bool laps;        /* it goes round the output, so only the newest lap is captured */
    uint64_t stop_at; /* the end of a region with STOP, as a position */
    bool interrupted; /* NMIs come; c->seen counts them */

    /* Results. */
    uint64_t to, status;
};

/*
 * Repeats a few times if an overflow or a stray NMI spoils it. Checks the MSRs, and that nothing
 * but the stretch that they name was written. False if the check has ended.
 */
bool capture_walk(struct check *c, struct traced_walk *traced);

/* As capture_walk(), and the trace must be whole packets; for expect_walk(), the right path too. */
bool expect_stream(struct check *c, struct traced_walk *traced);
bool expect_walk(struct check *c, struct traced_walk *traced);

/* Walks one after another, from a random position, until they have gone once round the output. */
bool expect_one_lap(struct check *c, const struct output *output);

/* Sends the capture to the host, for libipt to judge. `filters` are those that were set. */
void export_capture(struct check *c, const struct trace_filter *filters, size_t filter_count);

/* For walk_via_cr3: a second top page table that maps the same. 0 if the check has ended. */
phys_t second_cr3(struct check *c);

/* The parts of capture_walk(), for checks that expect something else than a good trace. */

struct pointers read_pointers(struct check *c);

/* FAIL unless the output MSRs have these values. */
bool expect_pointers(struct check *c, struct pointers expected);

/* False unless the MSRs read back as written: no trace may start with them wrong. */
bool program_output(struct check *c, struct pointers pointers, uint64_t status);

/* What to write to CTL to start a trace into `ring`. */
uint64_t output_ctl(const struct output *output, uint64_t ctl);

/* Runs the body, traced, with interrupts off. The output and the body must be given. */
bool call_walk(struct check *c, const struct traced_walk *traced);

/* The verdict of expect_walk() on c->capture. */
enum verdict judge_walk(struct check *c, const struct traced_walk *traced);

/* FAIL if any of c->memory has lost its marks. */
bool expect_no_stray_write(struct check *c);
