/* Memory for the hardware to write: between guard pages, and marked so that every write shows. */
#pragma once

#include "tests/harness/memory/guard.h"

/* No packet starts with this byte, and a ToPA entry made of it has reserved bits set. */
enum { GUARD_MARK = 0xad, GUARDED_BLOCKS_MAX = 32 };

/* Of a larger block, only half as much at each end is marked and checked. */
#define GUARDED_MARKED_MAX (512 * KIB)

struct guarded {
    phys_t lowest; /* for later allocations */
    size_t count;
    struct guarded_block {
        struct span span;
        bool is_table; /* so that only its guards keep their marks */
    } blocks[GUARDED_BLOCKS_MAX];
};

/* `size` is a power of two from a page up, and the block is aligned to it. 0 if memory is short. */
phys_t guarded_alloc(struct guarded *memory, uint64_t size, bool is_table);
void guarded_free_all(struct guarded *memory);

/* The first stretch of a page that lost its marks, or one of size 0. */
struct span guarded_find_damage(const struct guarded *memory);

/* How many of these bytes come before the first 8 marks in a row. */
size_t guarded_count_written(const uint8_t *bytes, size_t size);
