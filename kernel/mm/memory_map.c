#include "kernel/mm/memory_map.h"

#include "kernel/mm/layout.h"

void memory_map_add(struct memory_map *map, phys_t start, uint64_t size, enum memory_type type)
{
    if (start >= DIRECT_MAP_SIZE || size == 0)
        return;

    phys_t end = start + MIN(size, DIRECT_MAP_SIZE - start);
    struct memory_range *last = map->count ? &map->ranges[map->count - 1] : NULL;

    if (last && last->end == start && last->type == type)
        last->end = end;
    else if (map->count == MEMORY_MAP_MAX)
        map->overflowed = true;
    else
        map->ranges[map->count++] = (struct memory_range){start, end, type};
}

static struct memory_range whole_pages(const struct memory_range *range)
{
    if (range->type == MEMORY_FREE)
        return (struct memory_range){align_up(range->start, PAGE_SIZE),
                                     align_down(range->end, PAGE_SIZE), range->type};
    return (struct memory_range){align_down(range->start, PAGE_SIZE),
                                 align_up(range->end, PAGE_SIZE), range->type};
}

enum memory_type memory_map_type_at(const struct memory_map *map, phys_t address)
{
    enum memory_type type = MEMORY_HOLE;

    for_each_memory_range (range, map) {
        struct memory_range pages = whole_pages(range);

        if (pages.start <= address && address < pages.end)
            type = MAX(type, pages.type);
    }
    return type;
}

static phys_t next_boundary(const struct memory_map *map, phys_t after)
{
    phys_t next = DIRECT_MAP_SIZE;

    for_each_memory_range (range, map) {
        struct memory_range pages = whole_pages(range);

        if (pages.start > after)
            next = MIN(next, pages.start);
        if (pages.end > after)
            next = MIN(next, pages.end);
    }
    return next;
}

void memory_map_normalize(const struct memory_map *raw, struct memory_map *clean)
{
    clean->count = 0;
    clean->overflowed = raw->overflowed;
    for (phys_t start = 0, end; start < DIRECT_MAP_SIZE; start = end) {
        enum memory_type type = memory_map_type_at(raw, start);

        end = next_boundary(raw, start);
        if (type != MEMORY_HOLE)
            memory_map_add(clean, start, end - start, type);
    }
}

phys_t memory_map_find_free(const struct memory_map *map, uint64_t size, phys_t low, phys_t high)
{
    for_each_memory_range (range, map) {
        phys_t start = MAX(range->start, align_up(low, PAGE_SIZE));

        if (range->type == MEMORY_FREE && start + size <= MIN(range->end, high))
            return start;
    }
    return 0;
}

const char *memory_type_word(enum memory_type type)
{
    static const char *const words[] = {
        [MEMORY_HOLE] = "unlisted",
        [MEMORY_FREE] = "free",
        [MEMORY_BOOT_SERVICES] = "boot-services",
        [MEMORY_KERNEL] = "loader",
        [MEMORY_ACPI] = "acpi",
        [MEMORY_NVS] = "acpi-nvs",
        [MEMORY_RESERVED] = "reserved",
    };

    return words[type];
}
