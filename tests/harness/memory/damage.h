/* Lists of changed memory. Needs no hardware. */
#pragma once

#include "kernel/lib/text.h"
#include "tests/harness/memory/guard.h"

enum zone { ZONE_PAGE_ZERO, ZONE_LOW, ZONE_DECOY, ZONE_GUARD, ZONE_TABLE, ZONE_FREE, ZONES };

const char *zone_name(enum zone zone);

enum { DAMAGE_LISTED_MAX = 32, DAMAGE_BYTES_KEPT = 128 };

/* From the first changed byte to the last, in one page or in several that adjoin. */
struct change {
    struct span span;
    enum zone zone;
    size_t kept; /* how many bytes from its start follow; they may go past its end */
    uint8_t before[DAMAGE_BYTES_KEPT], after[DAMAGE_BYTES_KEPT];
};

struct damage_list {
    size_t count;
    unsigned zones; /* a bit for each zone that was hit */
    /* What did not fit the list: how many pages, and the span that holds them all. */
    uint64_t unlisted_pages;
    struct span unlisted;
    struct change changes[DAMAGE_LISTED_MAX];
};

/* By whether the suspect, the hardware under test, wrote it. */
struct damage {
    struct damage_list stray;    /* surely */
    struct damage_list doubtful; /* likely */
    struct damage_list unexplained;
};

#define for_each_change(each, list)                                                             \
    for (const struct change *each = (list)->changes; (each) < (list)->changes + (list)->count; \
         (each)++)

void damage_list_clear(struct damage_list *list);
void damage_clear(struct damage *damage);

/* A change in or next to a page that is listed, in the same zone, joins that entry. */
void damage_add(struct damage_list *list, const struct change *change);

/* Adds all of `from` to `to`, and clears it. */
void damage_move(struct damage_list *to, struct damage_list *from);

/*
 * For the rest of the run, a change here counts only if it is surely the suspect's. That covers
 * whole pages, but of page 0 only the words that changed. False for memory that ptwake gave to the
 * hardware or guards it with, and once 4 MiB or 256 ranges are excluded.
 */
bool damage_exclude(const struct change *change);
bool damage_is_excluded(const struct change *change);

/* Drops the changes that are excluded by now. */
void damage_drop_excluded(struct damage_list *list);

/* Stores the excluded ranges, and returns how many there are. */
size_t damage_exclusions(const struct span **spans);

/* "0x0-0x7f", and "0x0-0x7f (page 0), ..." */
void text_add_span(struct text *text, struct span span);
void text_add_damage(struct text *text, const struct damage_list *list);
