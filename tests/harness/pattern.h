/*
 * The pattern for watched memory. It depends on the address and the run's seed, so that zeroing,
 * moved data and an earlier run's data all show.
 */
#pragma once

#include "kernel/lib/base.h"

/* `start` and `size` are whole pages. */
void pattern_fill(phys_t start, uint64_t size);

/* Stores what `page` should hold in `words`. */
void pattern_of_page(phys_t page, uint64_t *words);
bool pattern_intact(phys_t page);
