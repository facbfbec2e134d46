/* Memory for hardware to write, with a guard page on each side that nothing should touch. */
#pragma once

#include "kernel/lib/base.h"

struct span {
    phys_t start;
    uint64_t size;
};

/*
 * Allocates `size` bytes, a power of two from a page up, at or above `lowest` and aligned to their
 * size. Returns 0 if memory is short. The caller fills and checks the guard pages.
 */
phys_t guard_alloc(uint64_t size, phys_t lowest);

/* A block together with its two guard pages, which is what must be freed. */
static inline struct span with_guards(struct span block)
{
    return (struct span){block.start - PAGE_SIZE, block.size + 2 * PAGE_SIZE};
}
