// Built with: kernel/mm/memory_map.c kernel/mm/bitmap.c
/* The memory map and the allocator's bitmap, each against a slow and obvious model. */
#include <string.h>

#include "kernel/mm/bitmap.h"
#include "kernel/mm/memory_map.h"
#include "tests/host/unit/unit.h"

enum { PAGES = 48, GRAIN = 1024, GRAINS_PER_PAGE = PAGE_SIZE / GRAIN, BITS = 300 };

static struct memory_map raw, clean;

static void assert_sorted_and_merged(void)
{
    for (size_t i = 1; i < clean.count; i++) {
        const struct memory_range *low = &clean.ranges[i - 1], *high = &clean.ranges[i];

        assert_true(low->end < high->start || (low->end == high->start && low->type != high->type));
    }
}

UNIT_TEST(a_free_page_is_wholly_free_and_claimed_by_nobody)
{
    uint64_t seed = 3;

    for (int round = 0; round < 2000; round++) {
        enum memory_type grains[2 * PAGES * GRAINS_PER_PAGE] = {MEMORY_HOLE};
        enum memory_type claims[2 * PAGES] = {MEMORY_HOLE};

        raw.count = 0;
        for (int i = 0; i < 6; i++) {
            size_t first = random_below(&seed, ARRAY_SIZE(grains) / 2);
            size_t count = random_below(&seed, ARRAY_SIZE(grains) / 4);
            enum memory_type type = i % 2 ? MEMORY_FREE : 1 + random_below(&seed, MEMORY_RESERVED);

            memory_map_add(&raw, first * GRAIN, count * GRAIN, type);
            for (size_t grain = first; grain < first + count; grain++) {
                size_t page = grain / GRAINS_PER_PAGE;
                bool whole = first <= page * GRAINS_PER_PAGE &&
                             (page + 1) * GRAINS_PER_PAGE <= first + count;

                grains[grain] = MAX(grains[grain], type);
                if (whole || type != MEMORY_FREE)
                    claims[page] = MAX(claims[page], type);
            }
        }
        memory_map_normalize(&raw, &clean);
        assert_sorted_and_merged();
        for (size_t grain = 0; grain < ARRAY_SIZE(grains); grain++) {
            enum memory_type type = memory_map_type_at(&clean, grain * GRAIN);

            if (type == MEMORY_FREE)
                assert_int_equal(grains[grain], MEMORY_FREE);
            if (claims[grain / GRAINS_PER_PAGE] != MEMORY_HOLE)
                assert_int_equal(type, claims[grain / GRAINS_PER_PAGE]);
        }
    }
}

UNIT_TEST(holes_are_stepped_over)
{
    raw.count = 0;
    memory_map_add(&raw, 0, 0x9fc00, MEMORY_FREE);
    memory_map_add(&raw, 0x10000, 0x100, MEMORY_RESERVED);
    memory_map_add(&raw, UINT64_MAX - 5, 100, MEMORY_FREE);
    memory_map_normalize(&raw, &clean);
    assert_int_equal(memory_map_find_free(&clean, PAGE_SIZE, 0x10000, MIB), 0x11000);
    assert_int_equal(memory_map_find_free(&clean, PAGE_SIZE, 0x9f000, UINT64_MAX), 0);
}

UNIT_TEST(a_map_with_too_many_ranges_says_so)
{
    raw.count = 0;
    for (size_t i = 0; i <= MEMORY_MAP_MAX; i++) {
        assert_false(raw.overflowed);
        memory_map_add(&raw, 2 * i * PAGE_SIZE, PAGE_SIZE, MEMORY_FREE);
    }
    memory_map_normalize(&raw, &clean);
    assert_true(clean.overflowed);
}

static size_t slow_find_run(const bool *bits, size_t from, size_t count, size_t alignment)
{
    for (size_t start = align_up(from, alignment); start + count <= BITS; start += alignment)
        if (!memchr(bits + start, false, count))
            return start;
    return BITMAP_NONE;
}

UNIT_TEST(the_first_aligned_run_is_found)
{
    uint64_t seed = 4, bitmap[BITS / 64 + 1] = {0};
    bool bits[BITS] = {false};

    for (int i = 0; i < 50000; i++) {
        size_t first = random_below(&seed, BITS), count = random_below(&seed, BITS - first + 1);
        bool value = random_below(&seed, 2);

        bitmap_fill(bitmap, first, count, value);
        memset(bits + first, value, count);

        size_t from = random_below(&seed, BITS), wanted = 1 + random_below(&seed, 80);
        size_t alignment = BIT(random_below(&seed, 8));

        assert_int_equal(bitmap_find_run(bitmap, from, BITS, wanted, alignment),
                         slow_find_run(bits, from, wanted, alignment));
    }
}
