// Built with: tests/harness/memory/damage.c kernel/lib/text.c
#include <string.h>

#include "tests/harness/memory/damage.h"
#include "tests/host/unit/unit.h"

static struct damage_list list, other;

int unit_before_each(void **state)
{
    (void)state;
    damage_list_clear(&list);
    damage_list_clear(&other);
    return 0;
}

static struct change change_at(phys_t start, uint64_t size, enum zone zone)
{
    return (struct change){{start, size}, zone, .kept = 1, .after = {(uint8_t)start}};
}

static void add(struct damage_list *to, phys_t start, uint64_t size, enum zone zone)
{
    struct change change = change_at(start, size, zone);

    damage_add(to, &change);
}

static bool exclude(phys_t start, uint64_t size, enum zone zone)
{
    struct change change = change_at(start, size, zone);

    return damage_exclude(&change);
}

static void assert_reads(const struct damage_list *which, const char *expected)
{
    struct text text = TEXT(512);

    text_add_damage(&text, which);
    assert_string_equal(text.data, expected);
}

UNIT_TEST(a_place_is_listed_once_with_the_bytes_of_its_start)
{
    add(&list, 0x8000a40, 24, ZONE_FREE);
    add(&list, 0x8000a40, 24, ZONE_FREE);
    add(&list, 0x8000a11, 1, ZONE_FREE);
    add(&list, 0x8001ff0, 1, ZONE_FREE);
    add(&list, 0x8002000, 1, ZONE_GUARD);
    add(&list, 0x8003000, 1, ZONE_FREE);
    assert_reads(&list, "0x8000a11-0x8001ff0 (free RAM), 0x8002000-0x8002000 (guard pages), "
                        "0x8003000-0x8003000 (free RAM)");
    assert_int_equal(list.changes[0].after[0], 0x11);
}

static bool holds(struct span span, phys_t address)
{
    return address - span.start < span.size;
}

UNIT_TEST(no_change_is_lost_however_many_there_are)
{
    enum { MOST = 200 };
    uint64_t seed = 12;

    for (int round = 0; round < 500; round++) {
        size_t count = 1 + random_below(&seed, MOST);
        phys_t changed[MOST];

        damage_list_clear(&list);
        for (size_t i = 0; i < count; i++) {
            changed[i] = GIB + random_below(&seed, MIB);
            add(i % 2 ? &list : &other, changed[i], 1, ZONE_FREE);
        }
        damage_move(&list, &other);
        assert_int_equal(other.count + other.unlisted_pages, 0);
        for (size_t i = 0; i < count; i++) {
            bool found = holds(list.unlisted, changed[i]);

            for_each_change (change, &list)
                found |= holds(change->span, changed[i]);
            assert_true(found);
        }
    }
}

UNIT_TEST(an_exclusion_covers_its_pages_but_only_its_words_of_page_0)
{
    assert_true(exclude(0x5001, 1, ZONE_LOW) && exclude(0x4fff, 1, ZONE_LOW));
    assert_true(exclude(0x46c, 2, ZONE_PAGE_ZERO));
    add(&list, 0x4010, 0x1fe0, ZONE_LOW);
    add(&list, 0x468, 8, ZONE_PAGE_ZERO);
    damage_drop_excluded(&list);
    assert_int_equal(list.count + list.zones, 0);
    add(&list, 0x5ff0, 0x11, ZONE_LOW);
    add(&list, 0x468, 9, ZONE_PAGE_ZERO);
    add(&list, 0x4000, 1, ZONE_GUARD);
    damage_drop_excluded(&list);
    assert_int_equal(list.count, 3);
}

UNIT_TEST(guards_and_large_ranges_are_never_excluded)
{
    assert_false(exclude(2 * GIB, 1, ZONE_GUARD));
    assert_false(exclude(2 * GIB, 1, ZONE_DECOY));
    assert_false(exclude(2 * GIB, 1, ZONE_TABLE));
    assert_false(exclude(2 * GIB, 4 * MIB + 1, ZONE_FREE));
}
