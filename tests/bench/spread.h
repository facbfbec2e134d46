/* The mean of some samples, and its deviation as `perf bench` gives it. */
#pragma once

#include "kernel/lib/base.h"

/* All zeros is no samples. Exact for up to 2^23 samples that add up to less than 2^50. */
struct spread {
    uint64_t count, sum;
    unsigned __int128 sum_of_squares;
};

void spread_add(struct spread *spread, uint64_t sample);
uint64_t spread_mean(const struct spread *spread);

/* The standard error of the mean, in hundredths of a percent of the mean. */
uint64_t spread_deviation(const struct spread *spread);
