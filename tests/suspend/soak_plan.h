/* What a cycle of the soak does. It follows from the seed, the cycle's number and the pins alone.
 */
#pragma once

#include "kernel/options/options.h"

struct soak_cycle {
    enum soak_mode mode;
    size_t region_size, region_count, regions_per_table;
    uint64_t position; /* never 0 */
    unsigned tracers;  /* 0 with PT off */
    uint64_t linger_ms;
};

/* `modes` has a bit for each mode that the machine can do, and `cpus` is at least 1. */
struct soak_cycle soak_plan(const struct options *pins, uint64_t number, unsigned modes,
                            unsigned cpus);
