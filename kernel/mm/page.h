/* The allocator of physical pages. Sizes are in bytes and whole pages; 0 means out of memory. */
#pragma once

#include "kernel/mm/layout.h"
#include "kernel/mm/memory_map.h"

/* Takes over the free memory above the first MiB. Adds the kernel's image to `raw`. */
void page_init(struct memory_map *raw);

/* The clean map of the machine. Free means free at boot. */
const struct memory_map *physical_memory(void);

/* The lowest fit, with undefined contents. */
phys_t page_alloc(uint64_t size);
phys_t page_alloc_within(uint64_t size, uint64_t alignment, phys_t low, phys_t high);

/* Allocates the lowest free run, however long, and stores its size. */
phys_t page_alloc_run(uint64_t *size);

void page_free(phys_t start, uint64_t size);
uint64_t page_free_bytes(void);

/* The first page from `from` on that is free, or is not; DIRECT_MAP_SIZE if none is free. */
phys_t page_next(phys_t from, bool is_free);
