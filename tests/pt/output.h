/* A trace's output buffer, laid out without the driver: one single range, or ToPA regions in a
 * ring. */
#pragma once

#include "kernel/lib/base.h"

struct check;

enum { OUTPUT_REGIONS_MAX = 12 };

/* The values of OUTPUT_BASE and OUTPUT_MASK_PTRS. */
struct pointers {
    uint64_t base, mask_ptrs;
};

/* A position counts bytes from the start of the first region, through all in order. */
struct output {
    bool topa;
    uint64_t size;
    size_t count;
    struct region {
        phys_t start, table;
        uint64_t size, index;
    } regions[OUTPUT_REGIONS_MAX];
};

struct topa_layout {
    uint64_t sizes[OUTPUT_REGIONS_MAX]; /* up to the first 0 */
    size_t regions_per_table;           /* 0 for all in one */
    size_t first_index;                 /* entries before it repeat the first region */
};

/* Each takes its memory from c->memory, and ends the check if it returns 0 or false. */
phys_t check_alloc(struct check *c, uint64_t size, bool is_table);
bool output_single(struct check *c, struct output *output, uint64_t size);
bool output_topa(struct check *c, struct output *output, const struct topa_layout *layout);

/* Frees all of c->memory. */
void check_free(struct check *c);

/* One region, in whichever way the CPU can write it. */
bool output_any(struct check *c, struct output *output, uint64_t size);

/* The ToPA entry of a region. After a table's last one comes its END entry. */
uint64_t *output_entry(const struct output *output, size_t region);

struct pointers output_pointers(const struct output *output, uint64_t position);

/* The reverse, which can give the end of a region. False if they point elsewhere. */
bool output_locate(const struct output *output, struct pointers pointers, uint64_t *position);

/* Copies `size` bytes from `position` on. */
void output_copy(const struct output *output, uint64_t position, uint64_t size, uint8_t *to);

/* Marks them as unwritten again. */
void output_mark(const struct output *output, uint64_t position, uint64_t size);
