/*
 * The pattern for watched memory: a word and its complement, in turn. The word depends on the page
 * and the run's seed, so that zeroing, a moved page and an earlier run's data all show.
 */
#pragma once

#include "tests/harness/memory/guard.h"

/* For a function under 1 KiB. In QEMU a loop that crosses a page runs at a third of its speed. */
#define WITHIN_ONE_PAGE __attribute__((aligned(1024), noinline))

/* Physical memory is cut into stripes. These are the ones whose number % `stride` is `phase`. */
#define STRIPE_SIZE (256 * KIB)
struct stripes {
    uint64_t stride, phase;
};

#define ALL_STRIPES ((struct stripes){1, 0})

/* Spans are whole pages. With interrupts on, a large one is shared among the online CPUs. */
void pattern_fill(struct span span, struct stripes stripes);

/* The first of those pages that does not hold its pattern, or the span's end. */
phys_t pattern_find_damage(struct span span, struct stripes stripes);

/* Stores what `page` should hold in `words`. */
void pattern_of_page(phys_t page, uint64_t *words);
