// Built with: kernel/power/s4_cover.c kernel/mm/memory_map.c $(RECORD_SOURCES)
// Built with: kernel/lib/slice.c kernel/lib/text.c
#include <string.h>

#include "kernel/power/s4_cover.h"
#include "kernel/record/record.h"
#include "tests/host/unit/unit.h"

static struct boot_info boot;
static struct s4_cover saved, now;
static struct memory_map map;

static void describe(struct s4_cover *cover, uint64_t boot_count)
{
    boot.boot_count = boot_count;
    assert_true(s4_cover_describe(cover, &boot, &map));
    cover->wake = 1;
    cover->checksum = record_checksum(cover, sizeof(*cover));
}

static void assert_refused(const char *words)
{
    const char *refusal = s4_cover_refusal(&saved, &now);

    assert_true(refusal && strstr(refusal, words));
}

UNIT_TEST(only_a_change_to_firmwares_own_memory_refuses_an_image)
{
    for (uint64_t seed = 0; seed < 500; seed++) {
        uint64_t random = seed;

        map.count = 20;
        for (size_t i = 0; i < map.count; i++)
            map.ranges[i] = (struct memory_range){i * MIB, (i + 1) * MIB,
                                                  MEMORY_FREE + random_below(&random, 6)};
        describe(&saved, 7);

        struct memory_range *range = &map.ranges[random_below(&random, map.count)];
        enum memory_type before = range->type;

        range->type = MEMORY_FREE + random_below(&random, 6);
        describe(&now, 8);
        if (range->type != before && memory_is_firmwares(MAX(before, range->type)))
            assert_refused("another memory map");
        else
            assert_null(s4_cover_refusal(&saved, &now));
    }
}

UNIT_TEST(an_image_is_for_the_next_boot_of_the_same_machine_and_the_sleep_that_the_log_awaits)
{
    describe(&saved, 7);
    describe(&now, 9);
    assert_refused("booted something else");
    describe(&now, 8);
    now.wake = 2;
    assert_refused("stale");
    boot.rsdp[20]++;
    describe(&now, 8);
    assert_refused("another place");
    saved.home++;
    assert_refused("damaged");
}

UNIT_TEST(a_log_awaits_a_wake_only_if_nothing_has_happened_since)
{
    assert_int_equal(s4_awaited_wake(slice_of("ok 1 a\n# s4: wake=12\n# step: x\n# save: y\n")),
                     12);
    assert_int_equal(s4_awaited_wake(slice_of("# s4: wake=1\n# wake 1: x\n# step: x\n")), 0);
    assert_int_equal(s4_awaited_wake(slice_of("# s4: wake=1")), 0);
    assert_int_equal(s4_awaited_wake((struct slice){0}), 0);
}
