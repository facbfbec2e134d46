/* Small allocations, from an arena of their own: they work when no page is free. */
#pragma once

#include "kernel/lib/base.h"

void heap_init(void);

/* Zeroed and 16-byte aligned, or NULL. */
void *heap_alloc(size_t size);
void heap_free(void *memory);
size_t heap_used_bytes(void);
