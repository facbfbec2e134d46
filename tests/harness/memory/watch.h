/*
 * The memory checker. It knows what watched memory should hold, from a pattern or a copy, and
 * finds every byte that differs. It trusts nothing that a driver says.
 */
#pragma once

#include "kernel/perf/aux.h"
#include "tests/harness/memory/damage.h"
#include "tests/harness/memory/pattern.h"

/* Where a subject's stray writes are sent, to make them harmless. */
#define CONTAINED_ZONES (BIT(ZONE_PAGE_ZERO) | BIT(ZONE_DECOY))

#define DECOY_SIZE PAGE_SIZE

struct watched_span {
    struct span span;
    enum zone zone;
    uint64_t *copy; /* NULL where the pattern is expected */
};

struct watch {
    struct aux_allocator allocator; /* gives memory between guard pages, freed with the watch */
    phys_t decoy;                   /* a harmless place to send stray writes */
    uint64_t table_marker_bits;     /* those of a table's words that its driver may change */
    struct stripes stripes;         /* the part of free RAM that is watched now */
    bool out_of_room;

    size_t capacity, watched_count, owned_count, buffer_count;
    struct watched_span *watched;
    struct span *owned;
    struct span *buffers; /* what the allocator gave out as buffers, in order */
};

#define for_each_watched(each, watch)                        \
    for (const struct watched_span *each = (watch)->watched; \
         (each) < (watch)->watched + (watch)->watched_count; (each)++)

/* Whether the suspect, the hardware under test, wrote the bytes that have just changed. */
enum blame { BLAME_NONE, BLAME_LIKELY, BLAME_SURE };
typedef enum blame blame_function(void *context, struct span changed, enum zone zone);

/* Watches page 0, the rest of low memory and a new decoy. NULL if memory is short. */
struct watch *watch_create(void);
void watch_destroy(struct watch *watch);

/*
 * Call after the last allocation. Watches the hardware's tables as they now are and, unless
 * scan=low, takes all free RAM. False if something could not be watched.
 */
bool watch_complete(struct watch *watch);

/* Call before each cycle. Where only stripes of free RAM are watched, it fills the next ones. */
void watch_move_on(struct watch *watch);

/* watch_rewind() frees everything that the watch took since the mark. */
struct watch_mark {
    size_t watched_count, owned_count, buffer_count;
};

struct watch_mark watch_mark(const struct watch *watch);
void watch_rewind(struct watch *watch, struct watch_mark mark);

/*
 * Adds what changed to `damage`, and makes it the new state of things: the pattern is filled in
 * again, and a copy is restored if the suspect did it. `blame` is NULL if there is none. Low
 * memory above page 0 and free RAM are scanned only if `deep`.
 */
void watch_check(struct watch *watch, bool deep, blame_function *blame, void *context,
                 struct damage *damage);

/* For injections: changes one word of low memory, as an SMI handler or a device might. */
void watch_scribble(const struct watch *watch);

/* Replaces page 0, and what is expected of it. */
void watch_set_page_zero(struct watch *watch, const void *contents);

/* One in this many stripes of free RAM is watched at a time. For scan=auto that is measured once.
 */
uint64_t scan_stride(void);

/* How much is watched now; and how much of this watch has been, in any cycle of the run. */
uint64_t watch_bytes_now(const struct watch *watch);
uint64_t watch_bytes_so_far(const struct watch *watch);

/* Logs what is scanned and what is excluded. */
void watch_log_coverage(const struct watch *watch);
