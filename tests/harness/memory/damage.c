#include "tests/harness/memory/damage.h"

enum { EXCLUSIONS_MAX = 256 };
#define EXCLUDED_BYTES_MAX (4 * MIB)

static struct span exclusions[EXCLUSIONS_MAX];
static size_t exclusion_count;
static uint64_t excluded_bytes;

const char *zone_name(enum zone zone)
{
    static const char *const names[ZONES] = {
        [ZONE_PAGE_ZERO] = "page 0",  [ZONE_LOW] = "low memory",      [ZONE_DECOY] = "the decoy",
        [ZONE_GUARD] = "guard pages", [ZONE_TABLE] = "output tables", [ZONE_FREE] = "free RAM",
    };

    return names[zone];
}

static phys_t end_of(struct span span)
{
    return span.start + span.size;
}

static struct span widened(struct span span, uint64_t unit)
{
    phys_t start = align_down(span.start, unit);

    return (struct span){start, align_up(end_of(span), unit) - start};
}

/* The least span that holds both. `a` may be empty. */
static struct span joined(struct span a, struct span b)
{
    phys_t start = MIN(a.start, b.start);

    return a.size ? (struct span){start, MAX(end_of(a), end_of(b)) - start} : b;
}

void damage_list_clear(struct damage_list *list)
{
    list->count = list->zones = list->unlisted_pages = list->unlisted.size = 0;
}

void damage_clear(struct damage *damage)
{
    damage_list_clear(&damage->stray);
    damage_list_clear(&damage->doubtful);
    damage_list_clear(&damage->unexplained);
}

static bool adjoin(const struct change *a, const struct change *b)
{
    struct span first = widened(a->span, PAGE_SIZE), second = widened(b->span, PAGE_SIZE);

    return a->zone == b->zone && first.start <= end_of(second) && second.start <= end_of(first);
}

void damage_add(struct damage_list *list, const struct change *change)
{
    list->zones |= BIT(change->zone);
    for (struct change *listed = list->changes; listed < list->changes + list->count; listed++)
        if (adjoin(listed, change)) {
            struct span both = joined(listed->span, change->span);

            if (change->span.start < listed->span.start)
                *listed = *change;
            listed->span = both;
            return;
        }
    if (list->count < DAMAGE_LISTED_MAX) {
        list->changes[list->count++] = *change;
    } else {
        list->unlisted_pages += widened(change->span, PAGE_SIZE).size / PAGE_SIZE;
        list->unlisted = joined(list->unlisted, change->span);
    }
}

void damage_move(struct damage_list *to, struct damage_list *from)
{
    for_each_change (change, from)
        damage_add(to, change);
    if (from->unlisted_pages)
        to->unlisted = joined(to->unlisted, from->unlisted);
    to->unlisted_pages += from->unlisted_pages;
    to->zones |= from->zones;
    damage_list_clear(from);
}

static bool can_be_excluded(enum zone zone)
{
    return zone == ZONE_PAGE_ZERO || zone == ZONE_LOW || zone == ZONE_FREE;
}

bool damage_is_excluded(const struct change *change)
{
    phys_t at = change->span.start;

    /* Ranges that adjoin may cover it together, and they are in no order. */
    for (size_t i = 0; i < exclusion_count && at < end_of(change->span);)
        if (exclusions[i].start <= at && at < end_of(exclusions[i])) {
            at = end_of(exclusions[i]);
            i = 0;
        } else {
            i++;
        }
    return can_be_excluded(change->zone) && at >= end_of(change->span);
}

bool damage_exclude(const struct change *change)
{
    struct span span =
        widened(change->span, change->zone == ZONE_PAGE_ZERO ? sizeof(uint64_t) : PAGE_SIZE);

    if (damage_is_excluded(change))
        return true;
    if (!can_be_excluded(change->zone) || exclusion_count == EXCLUSIONS_MAX ||
        excluded_bytes + span.size > EXCLUDED_BYTES_MAX)
        return false;
    exclusions[exclusion_count++] = span;
    excluded_bytes += span.size;
    return true;
}

void damage_drop_excluded(struct damage_list *list)
{
    size_t kept = 0;

    if (!list->unlisted_pages)
        list->zones = 0;
    for_each_change (change, list)
        if (!damage_is_excluded(change)) {
            list->zones |= BIT(change->zone);
            list->changes[kept++] = *change;
        }
    list->count = kept;
}

size_t damage_exclusions(const struct span **spans)
{
    *spans = exclusions;
    return exclusion_count;
}

void text_add_span(struct text *text, struct span span)
{
    text_add(text, "%#lx-%#lx", span.start, end_of(span) - 1);
}

void text_add_damage(struct text *text, const struct damage_list *list)
{
    enum { NAMED = 4 };

    for (size_t i = 0; i < MIN(list->count, (size_t)NAMED); i++) {
        text_add(text, "%s", i ? ", " : "");
        text_add_span(text, list->changes[i].span);
        text_add(text, " (%s)", zone_name(list->changes[i].zone));
    }
    if (list->count > NAMED)
        text_add(text, " and %zu more ranges", list->count - NAMED);
    if (list->unlisted_pages) {
        text_add(text, "%s%lu more pages within ", list->count ? ", and " : "",
                 list->unlisted_pages);
        text_add_span(text, list->unlisted);
    }
}
