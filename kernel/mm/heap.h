/* Small allocations, from an arena of their own: they work when no page is free. */
#pragma once

#include "kernel/mm/memory_map.h"

void heap_init(void);

/* Zeroed and 16-byte aligned, or NULL. */
void *heap_alloc(size_t size);
void heap_free(void *memory);
size_t heap_used_bytes(void);

/* The whole pages of the arena that nothing has ever been allocated from. */
struct memory_range heap_untouched_pages(void);
