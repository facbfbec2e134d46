/*
 * The pattern for watched memory. It depends on the address and the run's seed, so that zeroing,
 * moved data and an earlier run's data all show.
 */
#pragma once

#include "kernel/lib/base.h"

/* For a function of under 1 KiB. In QEMU a loop that crosses a page runs at a third of its speed.
 */
#define WITHIN_ONE_PAGE __attribute__((aligned(1024), noinline))

/* Ranges are whole pages. With interrupts on, a large one is shared among the online CPUs. */
void pattern_fill(phys_t start, uint64_t size);

/* Stores what `page` should hold in `words`. */
void pattern_of_page(phys_t page, uint64_t *words);

/* The first page in [start, end) that does not hold its pattern, or `end`. */
phys_t pattern_find_damage(phys_t start, phys_t end);
