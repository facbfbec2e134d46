/* What all the sleep tests of a run add up to, for the scope of its verdict. */
#pragma once

#include "kernel/lib/base.h"

struct sleep_totals {
    char states[128];     /* the names of those that were entered, such as "S3,idle" */
    uint64_t sleeps;      /* in which firmware cut the power */
    unsigned traced_cpus; /* the most in one cycle */
    /* Memory checked for stray writes. */
    uint64_t watched_bytes; /* the least in one cycle */
    uint64_t latest_bytes;  /* in the latest cycle */
    uint64_t covered_bytes; /* in at least one cycle */
    uint64_t ram_bytes;     /* all that firmware's map does not reserve */
};

const struct sleep_totals *sleep_totals(void);
