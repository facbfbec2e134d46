/*
 * The memory checker. It knows what watched memory should hold, from a pattern or a copy, and
 * finds every byte that differs. It trusts nothing that a driver says.
 */
#pragma once

#include "kernel/lib/text.h"
#include "kernel/perf/aux.h"
#include "tests/harness/memory/guard.h"

enum zone { ZONE_PAGE_ZERO, ZONE_LOW, ZONE_DECOY, ZONE_GUARD, ZONE_TABLE, ZONE_FREE, ZONES };

/* Where a subject's stray writes are sent, to make them harmless. */
#define CONTAINED_ZONES (BIT(ZONE_PAGE_ZERO) | BIT(ZONE_DECOY))

#define DECOY_SIZE PAGE_SIZE
enum { WATCH_SPANS_MAX = 8192, DAMAGE_LISTED_MAX = 16, DAMAGE_BYTES_KEPT = 32 };

struct watched_span {
    struct span span;
    enum zone zone;
    uint64_t *copy; /* NULL where the pattern is expected */
};

struct watch {
    struct aux_allocator allocator; /* gives memory between guard pages, freed with the watch */
    phys_t decoy;                   /* a harmless place to send stray writes */
    uint64_t table_marker_bits;     /* those of a table's words that its driver may change */
    bool out_of_room;

    size_t watched_count, owned_count, buffer_count;
    struct watched_span watched[WATCH_SPANS_MAX];
    struct span owned[WATCH_SPANS_MAX];
    struct span buffers[WATCH_SPANS_MAX]; /* what the allocator gave out as buffers, in order */
};

/* For each damaged page, the bytes from the first to the last that changed. */
struct damage_list {
    size_t count;   /* may exceed what is listed */
    unsigned zones; /* a bit for each zone that was hit */
    struct {
        struct span span;
        enum zone zone;
        uint8_t bytes[DAMAGE_BYTES_KEPT]; /* the first of them, as they were found */
    } pages[DAMAGE_LISTED_MAX];
};

static inline size_t damage_listed(const struct damage_list *list)
{
    return MIN(list->count, (size_t)DAMAGE_LISTED_MAX);
}

struct damage {
    struct damage_list stray; /* the suspect's */
    struct damage_list unexplained;
};

/* Whether the suspect, the hardware under test, wrote the bytes that have just changed. */
enum blame { BLAME_NONE, BLAME_LIKELY, BLAME_SURE };
typedef enum blame blame_function(void *context, struct span changed, enum zone zone);

/* Watches page 0, the rest of low memory and a new decoy. NULL if memory is short. */
struct watch *watch_create(void);
void watch_destroy(struct watch *watch);

/*
 * Call after the last allocation. Watches the hardware's tables as they now are, and with scan=all
 * takes and fills all free RAM. False if something could not be watched.
 */
bool watch_complete(struct watch *watch);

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

/* For the rest of the run, unexplained changes in this page of low or free memory do not count. */
bool watch_exclude(phys_t address, enum zone zone);

/* Logs what is scanned and what is excluded. */
void watch_log_coverage(const struct watch *watch);

/* "0x0-0x7f (page 0), ..." */
void text_add_damage(struct text *text, const struct damage_list *list);
