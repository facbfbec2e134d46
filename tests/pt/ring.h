/* An output buffer, laid out without the driver: one single range, or ToPA regions in a ring. */
#pragma once

#include "tests/pt/core.h"

enum { RING_REGIONS_MAX = 12 };

/* The values of OUTPUT_BASE and OUTPUT_MASK_PTRS. */
struct pointers {
    uint64_t base, mask_ptrs;
};

/* A position counts bytes from the start of the first region, through all in order. */
struct ring {
    bool topa;
    uint64_t size;
    size_t count;
    struct region {
        phys_t start, table;
        uint64_t size, index;
    } regions[RING_REGIONS_MAX];
};

struct topa_layout {
    uint64_t sizes[RING_REGIONS_MAX]; /* up to the first 0 */
    size_t regions_per_table;         /* 0 for all in one */
    size_t first_index;               /* entries before it repeat the first region */
};

/* Each takes its memory from c->memory, and ends the check if it returns false. */
bool ring_single(struct core *c, struct ring *ring, uint64_t size);
bool ring_topa(struct core *c, struct ring *ring, const struct topa_layout *layout);

/* One region, in whichever way the CPU can write it. */
bool ring_any(struct core *c, struct ring *ring, uint64_t size);

/* The ToPA entry of a region. After a table's last one comes its END entry. */
uint64_t *ring_entry(const struct ring *ring, size_t region);

struct pointers ring_pointers(const struct ring *ring, uint64_t position);

/* The reverse, which can give the end of a region. False if they point elsewhere. */
bool ring_locate(const struct ring *ring, struct pointers pointers, uint64_t *position);

/* Moves `size` bytes from `position` on into `to`, unless that is NULL, and marks them again. */
void ring_take(const struct ring *ring, uint64_t position, uint64_t size, uint8_t *to);
