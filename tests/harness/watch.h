/*
 * The memory checker. It knows what watched memory should hold, from a pattern or a copy, and
 * finds every byte that differs. It trusts nothing that the PT driver says.
 */
#pragma once

#include "kernel/lib/text.h"
#include "kernel/perf/aux.h"
#include "tests/harness/memory/guard.h"

enum zone { ZONE_PAGE_ZERO, ZONE_LOW, ZONE_DECOY, ZONE_GUARD, ZONE_TABLE, ZONE_FREE, ZONES };

#define DECOY_SIZE PAGE_SIZE
enum { WATCH_SPANS_MAX = 8192, DAMAGE_LISTED_MAX = 16, DAMAGE_BYTES_KEPT = 32 };

struct watched_span {
    struct span span;
    enum zone zone;
    uint64_t *copy; /* NULL where the pattern is expected */
};

struct watch {
    struct aux_allocator allocator; /* gives memory between guard pages, freed with the watch */
    phys_t decoy;                   /* a harmless place to send a stray trace */
    bool out_of_room;

    size_t watched_count, owned_count, buffer_count;
    struct watched_span watched[WATCH_SPANS_MAX];
    struct span owned[WATCH_SPANS_MAX];
    struct span buffers[WATCH_SPANS_MAX]; /* what the allocator gave out to hold trace, in order */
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

struct damage {
    struct damage_list by_trace, unexplained;
};

/* Who can have written since the last check. */
enum suspects {
    SUSPECT_NO_TRACE,     /* firmware or a device: no trace of ours ran */
    SUSPECT_TRACE,        /* our trace too */
    SUSPECT_TRACE_AT_ZERO /* our trace too, and it is known to have been pointed at page 0 */
};

/* Watches page 0, the rest of low memory and a new decoy. NULL if memory is short. */
struct watch *watch_create(void);
void watch_destroy(struct watch *watch);

/*
 * Call after the last allocation. Watches the ToPA tables as they now are, and with scan=all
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
 * again, and a copy is restored if the trace did it. Low memory above page 0 and free RAM
 * are scanned only if `deep`.
 */
void watch_check(struct watch *watch, bool deep, enum suspects suspects, struct damage *damage);

/* Replaces page 0, and what is expected of it. */
void watch_set_page_zero(struct watch *watch, const void *contents);

/* For the rest of the run, unexplained changes in this page of low or free memory do not count. */
bool watch_exclude(phys_t address, enum zone zone);

/* Logs what is scanned and what is excluded. */
void watch_log_coverage(const struct watch *watch);

/* "0x0-0x7f (page 0), ..." */
void text_add_damage(struct text *text, const struct damage_list *list);
