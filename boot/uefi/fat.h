/* Finding where a file lies on a FAT volume, which UEFI does not tell. Needs no firmware. */
#pragma once

#include "kernel/record/marked.h"

struct fat_volume {
    uint64_t first_sector;                                  /* on its disk */
    bool (*read)(uint64_t offset, void *into, size_t size); /* in bytes from the volume's start */
};

/*
 * Lists the sectors of a file in the root folder. `name` has 11 characters, as "LOG     BIN".
 * Returns NULL, or why it cannot, and then `file` has no extent. Safe on any bytes.
 */
const char *fat_find_extents(struct fat_volume volume, const char *name, struct marked_file *file);
