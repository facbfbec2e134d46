/* Finding and marking runs of set bits. */
#pragma once

#include "kernel/lib/base.h"

#define BITMAP_NONE SIZE_MAX

static inline size_t bitmap_bytes(size_t bits)
{
    return align_up(bits, 64) / 8;
}

void bitmap_fill(uint64_t *bitmap, size_t first, size_t count, bool value);

/* The first bit in [from, end) that has `value`, or `end`. */
size_t bitmap_next(const uint64_t *bitmap, size_t from, size_t end, bool value);

/* The first run of `count` set bits in [from, end) that starts at a multiple of `alignment`. */
size_t bitmap_find_run(const uint64_t *bitmap, size_t from, size_t end, size_t count,
                       size_t alignment);
