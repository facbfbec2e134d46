/* A trial traces one walk into a ring, checks what must hold of every trace, and captures it. */
#pragma once

#include "tests/pt/msrs.h"
#include "tests/pt/ring.h"
#include "tests/pt/walk.h"

#define TRACE_KERNEL (RTIT_CTL_OS | RTIT_CTL_BRANCH_EN)

/* The size of a trial's own ring, and the steps that fit a page however wordy the CPU is. */
#define ROOMY_RING (64 * KIB)
enum { SHORT_WALK = 120 };

/* A field that is left out gets the value in brackets. */
struct trial {
    const struct ring *ring; /* [a new one, of ROOMY_RING bytes] */
    uint64_t from;           /* the position at which the trace starts */
    uint64_t ctl;            /* [TRACE_KERNEL]; TraceEn and ToPA are added */
    walk_body *body;         /* [walk] */
    uint64_t argument;
    size_t steps; /* [SHORT_WALK]: each waypoint in order, then random ones */

    /* Which steps the settings let through. */
    enum { SHOWS_ALL, SHOWS_MIDDLE_THIRD, SHOWS_OUTER_THIRDS, SHOWS_NOTHING } shows;
    uint16_t hidden_waypoints, stop_waypoints; /* a bit for each */

    bool every_branch; /* is judged, not just the steps: for a plain walk that shows all */

    /* What else is meant to happen. */
    bool laps;        /* the ring, so that only its newest lap is captured */
    uint64_t stop_at; /* the end of a region with STOP, as a position */
    bool interrupted; /* by NMIs; PMIs are left in c->seen */

    /* Results. */
    uint64_t to, status;
};

/*
 * Repeats a few times if an overflow or a stray NMI spoils it. Checks the MSRs, and that nothing
 * but the stretch that they name was written. False if the check has ended.
 */
bool trial_capture(struct core *c, struct trial *trial);

/* Then also judges the stream, and then also the path. */
bool trial_stream(struct core *c, struct trial *trial);
bool trial_walk(struct core *c, struct trial *trial);

/* Trials one after another, from a random position, until they have gone once round the ring. */
bool trial_go_round(struct core *c, const struct ring *ring);

/* Sends the capture to the host, for libipt to judge. `filters` are those that were set. */
void trial_export(struct core *c, const struct trace_filter *filters, size_t filter_count);

/* For walk_via_cr3: a second top page table that maps the same. 0 if the check has ended. */
phys_t trial_second_cr3(struct core *c);

/* The parts of a trial, for checks that break its rules. */

struct pointers trial_read_pointers(struct core *c);

/* FAIL unless the output MSRs have these values. */
bool trial_pointers_hold(struct core *c, struct pointers expected);

/* False unless the MSRs read back as written: no trace may start with them wrong. */
bool trial_program(struct core *c, struct pointers pointers, uint64_t status);

/* What to write to CTL to start a trace into `ring`. */
uint64_t trial_ctl(const struct ring *ring, uint64_t ctl);

/* Runs trial->body, traced, with interrupts off. The ring and the body must be given. */
bool trial_call(struct core *c, const struct trial *trial);

/* The verdict of trial_walk() on c->capture. */
enum verdict trial_judge(struct core *c, const struct trial *trial);

/* FAIL if any of c->memory has lost its marks. */
bool trial_check_memory(struct core *c);
