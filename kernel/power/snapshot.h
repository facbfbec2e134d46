/*
 * A hibernation image: a header that lists runs of physical pages, and then their contents.
 * Needs no hardware.
 */
#pragma once

#include "kernel/boot_info.h"

/* An image starts at such a boundary, so the next boot finds it with no pointer to it. */
#define SNAPSHOT_ALIGNMENT (2 * MIB)
#define SNAPSHOT_HEADER_SIZE (64 * KIB)

enum { SNAPSHOT_RUNS_MAX = 4000 };

/* restore_entry.asm knows this layout. */
struct snapshot_run {
    phys_t start;
    uint64_t size;
};

/* What must be as it was, for the kernel in an image to run again. Each is a checksum. */
struct snapshot_origin {
    uint64_t kernel, machine;
};

struct snapshot {
    uint64_t magic;
    uint64_t room; /* in bytes, with this header */
    uint64_t mark; /* the caller's */
    struct snapshot_origin origin;
    phys_t page_tables;
    uint64_t data_size, data_checksum;
    uint64_t run_count;
    struct snapshot_run runs[SNAPSHOT_RUNS_MAX];
    uint64_t checksum;
};

static inline void *snapshot_data(const struct snapshot *image)
{
    return (char *)image + SNAPSHOT_HEADER_SIZE;
}

/* Makes an empty image, which no boot will take until it is sealed. */
void snapshot_begin(struct snapshot *image, uint64_t room);

/*
 * Lists the pages of [start, end) that are not in `left_out`. False if the image is full, or a
 * page lies above 4 GiB, where the restore cannot reach.
 */
bool snapshot_list(struct snapshot *image, phys_t start, phys_t end,
                   const struct memory_map *left_out);

/* Copies the listed pages in. `memory` is where physical address 0 is mapped. */
void snapshot_fill(struct snapshot *image, const char *memory);

void snapshot_seal(struct snapshot *image);
void snapshot_erase(struct snapshot *image);

/* Safe on any bytes, of which `available` can be read. Only a whole header can be trusted. */
bool snapshot_header_whole(const struct snapshot *image, uint64_t available);

/* For an image with a whole header: NULL, or why it must not be restored. */
const char *snapshot_refusal(const struct snapshot *image, struct snapshot_origin now);

/*
 * Of what the kernel has learnt from firmware and keeps using. `map` is clean. How the usable RAM
 * was shared out before the kernel started does not count.
 */
uint64_t snapshot_machine_checksum(const struct boot_info *boot, const struct memory_map *map);
