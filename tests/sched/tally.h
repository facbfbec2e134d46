/* Counts and times by key, in constant memory: what finds no row of its own is summed in one. */
#pragma once

#include "kernel/lib/base.h"

enum { TALLY_ROWS = 2048, TALLY_KEYS_MAX = TALLY_ROWS * 3 / 4 };

struct tally_row {
    uint64_t key;
    const char *name;
    uint64_t count, total_ns, max_ns;
};

/* All zeros is an empty one. */
struct tally {
    size_t keys;
    struct tally_row overflow, rows[TALLY_ROWS];
};

/* Counts one, which took `ns`. A key keeps the name that it came with first. */
void tally_add(struct tally *tally, uint64_t key, const char *name, uint64_t ns);

/* Removes the row with the most time, or else the highest count. Add nothing until it is drained.
 */
bool tally_take_costliest(struct tally *tally, struct tally_row *row);

/* Empties it, and gives the sum of all that was left. */
struct tally_row tally_drain(struct tally *tally);
