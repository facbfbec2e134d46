/*
 * The record: a run's log and its current test, cycle and phase, kept in RAM to outlive a reset.
 * The UEFI loader makes it and reads it back. A reset may come between any two instructions, and
 * what is left is still a whole record. docs/reference/record.md has the format. Needs no firmware.
 */
#pragma once

#include "kernel/boot_info.h"
#include "kernel/lib/slice.h"
#include "kernel/lib/text.h"

#define RECORD_MAGIC UINT64_C(0x52656b6177747000) /* "\0ptwakeR" */
#define RECORD_LOG_OFFSET (8 * KIB)
#define RECORD_SIZE_MIN (32 * KIB)

enum { RECORD_VERSION = 1, RECORD_LINE_MAX = 1024, RECORD_NAME_MAX = 96, RECORD_PHASES = 256 };

/* Written once, by the loader. */
struct record_run {
    uint64_t magic, version;
    uint64_t size; /* of the whole record */
    uint64_t id;
    uint64_t variable_status;     /* UEFI's, if it refused the variable */
    uint8_t hangs[RECORD_PHASES]; /* in the earlier stretches of a soak, by phase code */
    uint64_t first_cycle;         /* at which a soak went on, or 0 */
    uint64_t start_s;             /* of a soak's first stretch, by firmware's clock */
    uint64_t words_size;
    char words[COMMAND_LINE_MAX]; /* the options from the menu or the command line */
    uint64_t checksum;
};

/* Each of the next two is kept twice and written in turn, so one copy is always whole. */
struct record_place {
    uint64_t sequence;
    uint64_t phase;
    uint64_t cycle;             /* 0 before the test's first */
    uint64_t resumable;         /* the test can go on from a later cycle */
    char test[RECORD_NAME_MAX]; /* empty between tests */
    uint64_t checksum;
};

struct record_extent {
    uint64_t sequence;
    uint64_t head_end;             /* the log's first lines */
    uint64_t kept_end;             /* after them, the results that fell out of the ring */
    uint64_t ring_start, ring_end; /* the latest lines; these count bytes and never wrap */
    uint64_t dropped_lines, dropped_bytes;
    uint64_t log_sum;
    uint64_t checksum;
};

struct record {
    struct record_run run;
    struct record_place places[2];
    struct record_extent extents[2];
};

/* The size is held apart from the memory, so that damage there cannot lead a write astray. */
struct record_handle {
    struct record *memory;
    size_t size;
};

/* Makes an empty record. The caller has set the fields of `run` from `id` to `words`. */
void record_create(struct record_handle record, const struct record_run *run);

/* Makes sure that the memory is never again taken for a record. */
void record_erase(struct record_handle record);

/* Whether `run` starts a record of this version. Only then can its size be trusted. */
bool record_run_valid(const struct record_run *run);

/* Whether every byte in use is as it was written. */
bool record_intact(struct record_handle record);

/* `line` has no line end, and is cut at RECORD_LINE_MAX. The caller holds a lock. */
void record_append(struct record_handle record, struct slice line);

/* Appends the lines of a saved log, but for a last one with no end, which may have been cut. */
void record_append_lines(struct record_handle record, struct slice log);

/* All zeros if both copies are damaged. */
struct record_place record_get_place(struct record_handle record);
void record_set_place(struct record_handle record, struct record_place place);

/* Gives each line in order, and a "# dropped:" line where some are missing. Safe on any bytes. */
typedef void record_visitor(struct slice line, void *context);
void record_for_each_line(struct record_handle record, record_visitor *visit, void *context);

/* The same for the lines after `cursor`, which starts as zeros and is moved to the log's end. */
struct record_cursor {
    uint64_t head, ring;
    uint64_t results; /* how many of the ring's lines before it are no diagnostics */
};

void record_for_each_new_line(struct record_handle record, struct record_cursor *cursor,
                              record_visitor *visit, void *context);

/* The whole pages that hold anything, as offsets from the record's start. A part may be empty. */
enum { RECORD_PARTS = 2 };
void record_parts_in_use(struct record_handle record, struct memory_range parts[RECORD_PARTS]);

/* The "# dropped:" line. */
void record_describe_dropped(struct text *note, uint64_t lines, uint64_t bytes);

static inline bool line_starts_with(struct slice line, const char *prefix)
{
    return slice_skip(&line, prefix);
}

/* Of a structure whose last eight bytes hold this checksum of the rest. */
uint64_t record_checksum(const void *structure, size_t size);
