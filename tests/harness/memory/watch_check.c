/* Comparing watched memory with what it should hold, and deciding whom to blame. */
#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "tests/harness/memory/pattern.h"
#include "tests/harness/memory/watch.h"

#define WORDS (PAGE_SIZE / sizeof(uint64_t))

static const char *const zone_names[ZONES] = {
    [ZONE_PAGE_ZERO] = "page 0",  [ZONE_LOW] = "low memory",      [ZONE_DECOY] = "the decoy",
    [ZONE_GUARD] = "guard pages", [ZONE_TABLE] = "output tables", [ZONE_FREE] = "free RAM",
};

static phys_t excluded[DAMAGE_LISTED_MAX];
static size_t excluded_count;

static bool is_excluded(phys_t address, enum zone zone)
{
    for (size_t i = 0; i < excluded_count; i++)
        if (excluded[i] == align_down(address, PAGE_SIZE))
            return zone == ZONE_LOW || zone == ZONE_FREE;
    return false;
}

bool watch_exclude(phys_t address, enum zone zone)
{
    if (is_excluded(address, zone))
        return true;
    if ((zone != ZONE_LOW && zone != ZONE_FREE) || excluded_count == ARRAY_SIZE(excluded))
        return false;
    excluded[excluded_count++] = align_down(address, PAGE_SIZE);
    return true;
}

/* The bytes from the first to the last that differ; of size 0 if none does. */
static struct span difference(phys_t page, const uint64_t *expected, uint64_t ignored_bits)
{
    const uint64_t *actual = phys_to_virt(page);
    struct span changed = {0};

    for (size_t i = 0; i < WORDS; i++) {
        uint64_t bits = (actual[i] ^ expected[i]) & ~ignored_bits;
        phys_t word = page + i * sizeof(bits);

        if (!bits)
            continue;
        if (!changed.size)
            changed.start = word + __builtin_ctzll(bits) / 8;
        changed.size = word + sizeof(bits) - __builtin_clzll(bits) / 8 - changed.start;
    }
    return changed;
}

static void record(struct damage_list *list, struct span changed, enum zone zone)
{
    if (list->count < DAMAGE_LISTED_MAX) {
        list->pages[list->count].span = changed;
        list->pages[list->count].zone = zone;
        memcpy(list->pages[list->count].bytes, phys_to_virt(changed.start),
               MIN(changed.size, (uint64_t)DAMAGE_BYTES_KEPT));
    }
    list->count++;
    list->zones |= BIT(zone);
}

static uint64_t *copy_of(const struct watched_span *watched, phys_t page)
{
    return watched->copy + (page - watched->span.start) / sizeof(*watched->copy);
}

static WITHIN_ONE_PAGE bool equals_copy(const struct watched_span *watched, phys_t page)
{
    const uint64_t *actual = phys_to_virt(page), *expected = copy_of(watched, page);
    uint64_t differences = 0;

#pragma GCC unroll 16
    for (size_t i = 0; i < WORDS; i++)
        differences |= actual[i] ^ expected[i];
    return !differences;
}

/* The first page from `page` on that changed, or the span's end. */
static phys_t find_damage(const struct watched_span *watched, phys_t page)
{
    phys_t end = watched->span.start + watched->span.size;

    if (!watched->copy)
        return pattern_find_damage(page, end);
    while (page < end && equals_copy(watched, page))
        page += PAGE_SIZE;
    return page;
}

static void examine(const struct watch *watch, const struct watched_span *watched, phys_t page,
                    blame_function *blame, void *context, struct damage *damage)
{
    static uint64_t pattern[WORDS];
    uint64_t *expected = watched->copy ? copy_of(watched, page) : pattern;

    if (!watched->copy)
        pattern_of_page(page, pattern);

    struct span changed =
        difference(page, expected, watched->zone == ZONE_TABLE ? watch->table_marker_bits : 0);

    if (!changed.size)
        return;

    enum blame blamed = blame ? blame(context, changed, watched->zone) : BLAME_NONE;

    if (blamed >= (is_excluded(page, watched->zone) ? BLAME_SURE : BLAME_LIKELY))
        record(&damage->stray, changed, watched->zone);
    else if (!is_excluded(page, watched->zone))
        record(&damage->unexplained, changed, watched->zone);

    if (blamed == BLAME_SURE || (watched->zone != ZONE_PAGE_ZERO && watched->zone != ZONE_LOW))
        memcpy(phys_to_virt(page), expected, PAGE_SIZE);
    else
        memcpy(expected, phys_to_virt(page), PAGE_SIZE); /* firmware may need what it wrote */
}

void watch_check(struct watch *watch, bool deep, blame_function *blame, void *context,
                 struct damage *damage)
{
    INJECT(INJECT_BLIND, return );
    for (struct watched_span *w = watch->watched; w < watch->watched + watch->watched_count; w++) {
        if (!deep && (w->zone == ZONE_LOW || w->zone == ZONE_FREE))
            continue;
        for (phys_t page = w->span.start;
             (page = find_damage(w, page)) < w->span.start + w->span.size; page += PAGE_SIZE)
            examine(watch, w, page, blame, context, damage);
    }
}

static void text_add_span(struct text *text, struct span span)
{
    text_add(text, "%#lx-%#lx", span.start, span.start + span.size - 1);
}

void text_add_damage(struct text *text, const struct damage_list *list)
{
    enum { NAMED = 4 };

    for (size_t i = 0; i < MIN(list->count, (size_t)NAMED); i++) {
        text_add(text, "%s", i ? ", " : "");
        text_add_span(text, list->pages[i].span);
        text_add(text, " (%s)", zone_names[list->pages[i].zone]);
    }
    if (list->count > NAMED)
        text_add(text, " and %zu more pages", list->count - NAMED);
}

static void log_zone(const struct watch *watch, enum zone zone)
{
    enum { SPANS_A_LINE = 24 };
    size_t next = 0;

    while (next < watch->watched_count) {
        struct text line = TEXT(LOG_LINE_MAX);

        for (size_t spans = 0; next < watch->watched_count && spans < SPANS_A_LINE; next++)
            if (watch->watched[next].zone == zone) {
                text_add(&line, " ");
                text_add_span(&line, watch->watched[next].span);
                spans++;
            }
        if (line.length)
            log_note("scanned: %s:%s", zone_names[zone], line.data);
    }
}

void watch_log_coverage(const struct watch *watch)
{
    for (enum zone zone = 0; zone < ZONES; zone++)
        log_zone(watch, zone);
    for (size_t i = 0; i < excluded_count; i++)
        log_note("excluded: page %#lx, which changed with PT off", excluded[i]);
}
