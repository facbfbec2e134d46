// Built with: tests/suspend/soak_plan.c
#include "tests/host/unit/unit.h"
#include "tests/suspend/soak_plan.h"

#define ALL_MODES \
    (BIT(MODE_OFF) | BIT(MODE_SNAPSHOT_SINGLE) | BIT(MODE_SNAPSHOT_TOPA) | BIT(MODE_NORMAL_TOPA))

static void assert_same(struct soak_cycle a, struct soak_cycle b)
{
    assert_int_equal(a.mode, b.mode);
    assert_int_equal(a.region_size, b.region_size);
    assert_int_equal(a.region_count, b.region_count);
    assert_int_equal(a.regions_per_table, b.regions_per_table);
    assert_int_equal(a.position, b.position);
    assert_int_equal(a.tracers, b.tracers);
    assert_int_equal(a.linger_ms, b.linger_ms);
}

UNIT_TEST(choices_vary_within_what_the_machine_has)
{
    const unsigned modes = ALL_MODES & ~BIT(MODE_SNAPSHOT_SINGLE);
    struct options pins = {.seed = 9, .awake = 2, .jitter = true};
    uint64_t seen_modes = 0, seen_tracers = 0, seen_sizes = 0;

    for (uint64_t number = 1; number <= 2000; number++) {
        struct soak_cycle cycle = soak_plan(&pins, number, modes, 4);

        seen_modes |= BIT(cycle.mode);
        seen_tracers |= BIT(cycle.tracers);
        seen_sizes |= cycle.region_size;
        assert_in_range(cycle.position, 1, cycle.region_size * cycle.region_count - 1);
        assert_in_range(cycle.linger_ms, 0, 2000);
        assert_int_equal(cycle.tracers == 0, cycle.mode == MODE_OFF);
    }
    assert_int_equal(seen_modes, modes);
    assert_int_equal(seen_tracers, 0x1f);
    assert_int_equal(seen_sizes, 0xf000);
}

UNIT_TEST(pinning_what_a_cycle_chose_replays_it)
{
    for (uint64_t number = 1; number <= 2000; number++) {
        struct options pins = {.seed = 10, .awake = 1, .jitter = true};
        struct soak_cycle cycle = soak_plan(&pins, number, ALL_MODES, 8);

        pins.mode = cycle.mode;
        pins.regions = cycle.region_count;
        pins.region_size = 1 + __builtin_ctzll(cycle.region_size / PAGE_SIZE);
        pins.offset = cycle.position;
        pins.tracers = cycle.tracers;
        assert_same(soak_plan(&pins, number, ALL_MODES, 8), cycle);
    }
}

UNIT_TEST(a_pin_changes_nothing_else)
{
    for (uint64_t number = 1; number <= 200; number++) {
        struct options pins = {.seed = 11, .mode = MODE_SNAPSHOT_TOPA};
        struct soak_cycle expected = soak_plan(&pins, number, ALL_MODES, 8);

        pins.tracers = expected.tracers = 3;
        assert_same(soak_plan(&pins, number, ALL_MODES, 8), expected);
    }
}
