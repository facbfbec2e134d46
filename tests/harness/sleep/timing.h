/* How long each phase and callback of a cycle took, and how often it waited. */
#pragma once

#include "drivers/acpi/wake.h"

struct cycle;

enum { TIMED_PARTS_MAX = 96 };

struct timed_part {
    const char *name;
    const char *callback; /* "suspend" or "resume"; NULL for a phase */
    uint64_t us, waits;
};

struct cycle_times {
    size_t count;
    struct timed_part parts[TIMED_PARTS_MAX];
    uint64_t suspend_us, resume_us;
    uint64_t awake_us; /* from the wake before, with the test's own work and the log */
    struct wake wake;
    unsigned registers_changed;
};

/* Call these just before the sleep and after it. A slow suspend or resume is a finding. */
void timing_start(void);
void timing_end(struct cycle_times *times, bool slept);

/* Call these round the test's own work. On the boot CPU, that is not counted against a phase. */
uint64_t timing_pause(void);
void timing_go_on(uint64_t paused);

/* Logs the times of a cycle in which the machine slept, with the test's verdict so far. */
void timing_log(const struct cycle *cycle);

/* Logs the totals of the times that timings=summary has left out since the last call. */
void timing_log_totals(void);
