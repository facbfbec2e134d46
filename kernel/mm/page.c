#include "kernel/mm/page.h"

#include "kernel/lib/spinlock.h"
#include "kernel/lib/string.h"
#include "kernel/log/panic.h"
#include "kernel/mm/bitmap.h"

static struct memory_map map;
static struct spinlock lock;
static uint64_t *free_pages; /* a bit for each page up to the last free one */
static size_t page_count, free_count;
static size_t search_from; /* no page below it is free */

const struct memory_map *physical_memory(void)
{
    return &map;
}

uint64_t page_free_bytes(void)
{
    return free_count * PAGE_SIZE;
}

phys_t page_next(phys_t from, bool is_free)
{
    size_t next = bitmap_next(free_pages, MIN(from / PAGE_SIZE, page_count), page_count, is_free);

    return is_free && next == page_count ? DIRECT_MAP_SIZE : MAX(from, next * PAGE_SIZE);
}

void page_free(phys_t start, uint64_t size)
{
    size_t first = start / PAGE_SIZE, end = first + size / PAGE_SIZE;

    spin_lock(&lock);
    if (start < LOW_MEMORY_END || end > page_count ||
        bitmap_next(free_pages, first, end, true) != end)
        panic("freeing %#lx+%#lx, which is not allocated", start, size);
    bitmap_fill(free_pages, first, end - first, true);
    free_count += end - first;
    search_from = MIN(search_from, first);
    spin_unlock(&lock);
}

static phys_t take(size_t first, size_t count)
{
    bitmap_fill(free_pages, first, count, false);
    free_count -= count;
    search_from = bitmap_next(free_pages, search_from, page_count, true);
    return first * PAGE_SIZE;
}

phys_t page_alloc_within(uint64_t size, uint64_t alignment, phys_t low, phys_t high)
{
    spin_lock(&lock);
    size_t first =
        bitmap_find_run(free_pages, MAX(search_from, low / PAGE_SIZE),
                        MIN(page_count, high / PAGE_SIZE), size / PAGE_SIZE, alignment / PAGE_SIZE);
    phys_t start = first == BITMAP_NONE ? 0 : take(first, size / PAGE_SIZE);

    spin_unlock(&lock);
    return start;
}

phys_t page_alloc(uint64_t size)
{
    return page_alloc_within(size, PAGE_SIZE, 0, UINT64_MAX);
}

phys_t page_alloc_run(uint64_t *size)
{
    spin_lock(&lock);
    size_t first = bitmap_next(free_pages, search_from, page_count, true);
    size_t count = bitmap_next(free_pages, first, page_count, false) - first;
    phys_t start = count ? take(first, count) : 0;

    spin_unlock(&lock);
    *size = count * PAGE_SIZE;
    return start;
}

void page_init(struct memory_map *raw)
{
    memory_map_add(raw, image_load_address, image_end - image_start, MEMORY_KERNEL);
    memory_map_normalize(raw, &map);
    if (map.overflowed)
        panic("firmware's memory map has more than %d ranges", MEMORY_MAP_MAX);
    for_each_memory_range (range, &map)
        if (range->type == MEMORY_FREE)
            page_count = range->end / PAGE_SIZE;

    /* Below 4 GiB, since the boot page tables reach no further. */
    uint64_t size = align_up(bitmap_bytes(page_count), PAGE_SIZE);
    phys_t bitmap = memory_map_find_free(&map, size, LOW_MEMORY_END, 4 * GIB);

    if (!bitmap)
        panic("no %lu KiB of free memory below 4 GiB for the page allocator", size / KIB);
    free_pages = memset(phys_to_virt(bitmap), 0, size);
    for_each_memory_range (range, &map) {
        phys_t start = MAX(range->start, LOW_MEMORY_END);

        if (range->type == MEMORY_FREE && start < range->end)
            page_free(start, range->end - start);
    }
    take(bitmap / PAGE_SIZE, size / PAGE_SIZE);
}
