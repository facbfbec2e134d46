/* The kernel's page tables. */
#pragma once

#include "kernel/mm/layout.h"

enum cache_mode { UNCACHED, WRITE_COMBINING };

/* Leaves the boot page tables for ones that map RAM only, and protect the image's sections. */
void paging_init(void);

/* Adds a range to the direct map, for good. Pages that it already has keep their cache mode. */
void *map_device(phys_t start, uint64_t size, enum cache_mode mode);
