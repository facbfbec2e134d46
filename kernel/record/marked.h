/*
 * Marked files: the only part of any disk that the kernel writes. The loader makes them on the
 * stick, starts every sector with a mark, and tells the kernel where they lie. A file holds one
 * stream of bytes. docs/reference/record.md has the format. Needs no hardware.
 */
#pragma once

#include "kernel/lib/base.h"

enum { SECTOR_SIZE = 512, MARKED_DATA_MAX = 476, MARKED_EXTENTS_MAX = 512 };

/* What a file holds: the run's log, or an image of the kernel's memory. */
enum marked_kind { MARKED_LOG, MARKED_IMAGE, MARKED_KINDS };

/* The log's file is larger than the record by this much, which is kept for the log's end. */
#define MARKED_LOG_RESERVE (256 * KIB)

struct marked_sector {
    /* The mark, which never changes. */
    char magic[8]; /* names the kind and the format's version */
    uint64_t run_id;
    uint32_t index; /* of the sector in its file */

    uint32_t offset; /* of `data` in the stream */
    uint32_t length; /* 0 in a sector that was never used */
    char data[MARKED_DATA_MAX];
    uint64_t checksum;
};

_Static_assert(sizeof(struct marked_sector) == SECTOR_SIZE, "a marked sector is one of the disk");

/* The next sector to write or read. A stream starts with `index` and `offset` at 0. */
struct marked_position {
    enum marked_kind kind;
    uint32_t index, offset;
};

/* Gives a sector whose `length` and `data` are set its mark and checksum, and moves `at` past it.
 */
void marked_seal(struct marked_sector *sector, uint64_t run_id, struct marked_position *at);

bool marked_has_mark(const struct marked_sector *sector, uint64_t run_id,
                     struct marked_position at);

/* Whether the sector holds the stream's next bytes, undamaged. If so, moves `at` past it. */
bool marked_accept(const struct marked_sector *sector, uint64_t run_id, struct marked_position *at);

/* Where a file lies, in sectors from the start of the disk. It has no extent if it was not made. */
struct marked_file {
    uint64_t extent_count;
    struct marked_extent {
        uint32_t first, count;
    } extents[MARKED_EXTENTS_MAX];
};

/* The file's sectors from `index` to the end of their extent. The count is 0 past the file's end.
 */
struct marked_extent marked_locate(const struct marked_file *file, uint32_t index);
uint64_t marked_sector_count(const struct marked_file *file);

/* What the loader tells the kernel about the stick. */
struct stick_info {
    uint64_t run_id;
    uint8_t bus, device, function; /* of the xHCI controller */
    uint8_t port;       /* from 1; only a hint, since the stick may come back on another */
    char obstacle[124]; /* why there is no file for the log, or empty */
    struct marked_file files[MARKED_KINDS];
    uint64_t checksum; /* record_checksum() of the rest */
};
