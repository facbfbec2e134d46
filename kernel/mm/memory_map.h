/* The map of physical memory. */
#pragma once

#include "kernel/lib/base.h"

enum { MEMORY_MAP_MAX = 2048 };

/* Where ranges overlap, the later type in this list wins. */
enum memory_type {
    MEMORY_HOLE,
    MEMORY_FREE,
    MEMORY_BOOT_SERVICES, /* free by the UEFI specification, yet real firmware goes on using it */
    MEMORY_KERNEL,
    MEMORY_ACPI, /* tables; under BIOS, NVS too */
    MEMORY_NVS,  /* what firmware needs back after S4 */
    MEMORY_RESERVED,
};

struct memory_range {
    phys_t start, end;
    enum memory_type type;
};

struct memory_map {
    size_t count;
    bool overflowed; /* a range did not fit, so the map cannot be trusted */
    struct memory_range ranges[MEMORY_MAP_MAX];
};

#define for_each_memory_range(range, map)                                                          \
    for (const struct memory_range *range = (map)->ranges; (range) < (map)->ranges + (map)->count; \
         (range)++)

static inline bool memory_is_firmwares(enum memory_type type)
{
    return type > MEMORY_KERNEL;
}

/* One word, for the log. */
const char *memory_type_word(enum memory_type type);

void memory_map_add(struct memory_map *map, phys_t start, uint64_t size, enum memory_type type);

/* Sorts and merges into whole pages. A page is free only if all of it is, and nobody claims it. */
void memory_map_normalize(const struct memory_map *raw, struct memory_map *clean);

enum memory_type memory_map_type_at(const struct memory_map *map, phys_t address);

/* The lowest free, page-aligned place for `size` bytes in [low, high) of a clean map, or 0. */
phys_t memory_map_find_free(const struct memory_map *map, uint64_t size, phys_t low, phys_t high);
