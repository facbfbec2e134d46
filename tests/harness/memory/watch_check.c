/* Comparing watched memory with what it should hold, and deciding whom to blame. */
#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"
#include "kernel/options/options.h"
#include "tests/harness/memory/watch.h"

#define WORDS (PAGE_SIZE / sizeof(uint64_t))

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
static phys_t find_damage(const struct watch *watch, const struct watched_span *watched,
                          phys_t page)
{
    phys_t end = watched->span.start + watched->span.size;

    if (!watched->copy)
        return pattern_find_damage((struct span){page, end - page},
                                   watched->zone == ZONE_FREE ? watch->stripes : ALL_STRIPES);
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
    struct change change = {changed, watched->zone,
                            .kept =
                                MIN(page + PAGE_SIZE - changed.start, (uint64_t)DAMAGE_BYTES_KEPT)};

    memcpy(change.before, (const uint8_t *)expected + (changed.start - page), change.kept);
    memcpy(change.after, phys_to_virt(changed.start), change.kept);
    if (blamed == BLAME_SURE)
        damage_add(&damage->stray, &change);
    else if (!damage_is_excluded(&change))
        damage_add(blamed == BLAME_LIKELY ? &damage->doubtful : &damage->unexplained, &change);

    if (blamed == BLAME_SURE || (watched->zone != ZONE_PAGE_ZERO && watched->zone != ZONE_LOW))
        memcpy(phys_to_virt(page), expected, PAGE_SIZE);
    else
        memcpy(expected, phys_to_virt(page), PAGE_SIZE); /* firmware may need what it wrote */
}

void watch_check(struct watch *watch, bool deep, blame_function *blame, void *context,
                 struct damage *damage)
{
    INJECT(INJECT_BLIND, return );
    for_each_watched (w, watch) {
        if (!deep && (w->zone == ZONE_LOW || w->zone == ZONE_FREE))
            continue;
        for (phys_t page = w->span.start;
             (page = find_damage(watch, w, page)) < w->span.start + w->span.size; page += PAGE_SIZE)
            examine(watch, w, page, blame, context, damage);
    }
}
