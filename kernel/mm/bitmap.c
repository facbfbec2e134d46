#include "kernel/mm/bitmap.h"

void bitmap_fill(uint64_t *bitmap, size_t first, size_t count, bool value)
{
    while (count) {
        size_t shift = first % 64, bits = MIN(count, 64 - shift);
        uint64_t mask = UINT64_MAX >> (64 - bits) << shift;

        bitmap[first / 64] = value ? bitmap[first / 64] | mask : bitmap[first / 64] & ~mask;
        first += bits;
        count -= bits;
    }
}

size_t bitmap_next(const uint64_t *bitmap, size_t from, size_t end, bool value)
{
    for (; from < end; from = align_down(from, 64) + 64) {
        uint64_t matches = (value ? bitmap[from / 64] : ~bitmap[from / 64]) >> from % 64;

        if (matches)
            return MIN(from + __builtin_ctzll(matches), end);
    }
    return end;
}

size_t bitmap_find_run(const uint64_t *bitmap, size_t from, size_t end, size_t count,
                       size_t alignment)
{
    for (;;) {
        size_t start = align_up(bitmap_next(bitmap, from, end, true), alignment);

        if (start >= end || count > end - start)
            return BITMAP_NONE;
        from = bitmap_next(bitmap, start, start + count, false);
        if (from == start + count)
            return start;
    }
}
