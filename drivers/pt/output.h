/* The layout of a trace buffer as the hardware sees it. No register is touched here. */
#pragma once

#include "drivers/pt/registers.h"

struct pt_table {
    phys_t address;
    uint64_t *entries;
};

/* A ring of equal regions: one single range if there are no tables, else a chain of ToPA tables. */
struct pt_output {
    size_t region_size, region_count;
    size_t regions_per_table, table_count;
    struct pt_table *tables;
    bool single_entry;          /* the CPU takes one region a table, and cannot follow a chain */
    uint64_t *stop, *interrupt; /* the entries that carry markers, or NULL */
};

/* The values of OUTPUT_BASE and OUTPUT_MASK_PTRS. */
struct pt_pointers {
    uint64_t base, mask_ptrs;
};

void pt_output_fill_tables(struct pt_output *output, const phys_t *regions);

/* The pointers that make the next byte go to `position`, counted round the ring. */
struct pt_pointers pt_output_pointers(const struct pt_output *output, const phys_t *regions,
                                      uint64_t position);

/*
 * The reverse. A region that has just filled gives its end, so the result can be the ring's size.
 * A base that is none of the tables is never followed: it counts as the first one, and the
 * position is then nonsense.
 */
uint64_t pt_output_position(const struct pt_output *output, struct pt_pointers pointers);

/*
 * Normal mode: moves the markers, so that the hardware stops at the last whole region within
 * `room` bytes of `head`, and interrupts by `wake_at`. False if not even the current region fits.
 * TraceEn must be clear.
 */
bool pt_output_place_markers(struct pt_output *output, uint64_t head, uint64_t room,
                             uint64_t wake_at);
