/* The kernel's page tables. */
#pragma once

#include "kernel/mm/layout.h"

enum cache_mode { UNCACHED, WRITE_COMBINING };

/* Leaves the boot page tables for ones that map RAM only, and protect the image's sections. */
void paging_init(void);

/* Puts a CPU that has just started on those tables. */
void paging_enter(void);

/* Adds a range to the direct map, for good. Pages that it already has keep their cache mode. */
void *map_device(phys_t start, uint64_t size, enum cache_mode mode);

/* The top of a new stack with an unmapped page below it, for good. NULL if memory is short. */
void *map_stack(uint64_t size);
