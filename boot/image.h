/* The first bytes of the kernel's flat image, as boot/entry.asm lays them out. */
#pragma once

#include "kernel/boot_info.h"

struct image_header {
    uint32_t memory_size; /* with the part that the loader is to zero */
    uint32_t entry_offset;
};

/* Both arguments must lie below 4 GiB. */
typedef void image_entry(const struct boot_info *boot, void *image);
