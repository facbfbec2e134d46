/*
 * A hibernation image: a header that lists runs of physical pages, and then their contents.
 * Needs no hardware.
 */
#pragma once

#include "kernel/boot_info.h"

/* An image starts at such a boundary, so the next boot finds it with no pointer to it. */
#define HIBERNATION_IMAGE_ALIGNMENT (2 * MIB)
#define HIBERNATION_IMAGE_HEADER_SIZE (64 * KIB)

enum { HIBERNATION_IMAGE_RUNS_MAX = 4000 };

/* restore_entry.asm knows this layout. */
struct hibernation_run {
    phys_t start;
    uint64_t size;
};

/* What must be as it was, for the kernel in an image to run again. Each is a checksum. */
struct hibernation_origin {
    uint64_t kernel, machine;
};

struct hibernation_image {
    uint64_t magic;
    uint64_t room; /* in bytes, with this header */
    uint64_t mark; /* the caller's */
    struct hibernation_origin origin;
    phys_t page_tables;
    uint64_t data_size, data_checksum;
    uint64_t run_count;
    struct hibernation_run runs[HIBERNATION_IMAGE_RUNS_MAX];
    uint64_t checksum;
};

static inline void *hibernation_image_data(const struct hibernation_image *image)
{
    return (char *)image + HIBERNATION_IMAGE_HEADER_SIZE;
}

/* Makes an empty image, which no boot will take until it is sealed. */
void hibernation_image_begin(struct hibernation_image *image, uint64_t room);

/*
 * Lists the pages of [start, end) that are not in `left_out`. False if the image is full, or a
 * page lies above 4 GiB, where the restore cannot reach.
 */
bool hibernation_image_list(struct hibernation_image *image, phys_t start, phys_t end,
                            const struct memory_map *left_out);

/* Copies the listed pages in. `memory` is where physical address 0 is mapped. */
void hibernation_image_fill(struct hibernation_image *image, const char *memory);

void hibernation_image_seal(struct hibernation_image *image);
void hibernation_image_erase(struct hibernation_image *image);

/* Safe on any bytes, of which `available` can be read. Only a whole header can be trusted. */
bool hibernation_image_header_whole(const struct hibernation_image *image, uint64_t available);

bool hibernation_image_data_whole(const struct hibernation_image *image);

/* For an image with a whole header: NULL, or why it must not be restored. */
const char *hibernation_image_refusal(const struct hibernation_image *image,
                                      struct hibernation_origin now);

/*
 * Of what the kernel has learnt from firmware and keeps using. `map` is clean. How the usable RAM
 * was shared out before the kernel started does not count.
 */
uint64_t hibernation_machine_checksum(const struct boot_info *boot, const struct memory_map *map);
