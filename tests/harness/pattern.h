/*
 * The pattern for watched memory. It depends on the address and the run's seed, so that zeroing,
 * moved data and an earlier run's data all show.
 */
#pragma once

#include "kernel/lib/base.h"

/* Ranges are whole pages. With interrupts on, a large one is shared among the online CPUs. */
void pattern_fill(phys_t start, uint64_t size);

/* Stores what `page` should hold in `words`. */
void pattern_of_page(phys_t page, uint64_t *words);

/* The first page in [start, end) that does not hold its pattern, or `end`. */
phys_t pattern_find_damage(phys_t start, phys_t end);
