/* Counts and times by key, in constant memory: what finds no row of its own is summed in one. */
#pragma once

#include "kernel/lib/base.h"

enum { HISTOGRAM_ROWS = 2048, HISTOGRAM_KEYS_MAX = HISTOGRAM_ROWS * 3 / 4 };

struct histogram_row {
    uint64_t key;
    const char *name;
    uint64_t count, total_ns, max_ns;
};

/* All zeros is an empty one. */
struct histogram {
    size_t keys;
    struct histogram_row overflow, rows[HISTOGRAM_ROWS];
};

/* Counts one, which took `ns`. A key keeps the name that it came with first. */
void histogram_add(struct histogram *histogram, uint64_t key, const char *name, uint64_t ns);

/* Removes the row with the most time, or the highest count. Drain it before adding again. */
bool histogram_take_costliest(struct histogram *histogram, struct histogram_row *row);

/* Empties it, and gives the sum of all that was left. */
struct histogram_row histogram_drain(struct histogram *histogram);
