// Built with: drivers/pt/output.c
/* The driver's ToPA tables, walked as the CPU would walk them, for seeded shapes of buffer. */
#include <string.h>

#include "drivers/pt/output.h"
#include "tests/host/unit/unit.h"

enum { MOST_REGIONS = 9, TABLES_AT = 0x100000, REGIONS_AT = 0x4000000 };

static uint64_t entries[MOST_REGIONS][TOPA_ENTRIES_PER_PAGE];
static struct pt_table tables[MOST_REGIONS];
static phys_t regions[MOST_REGIONS];

static struct pt_output random_output(uint64_t *seed)
{
    struct pt_output output = {
        .region_size = PAGE_SIZE << random_below(seed, 3),
        .region_count = 1 + random_below(seed, MOST_REGIONS),
        .single_entry = random_below(seed, 4) == 0,
        .tables = tables,
    };

    output.regions_per_table = output.single_entry ? 1 : 1 + random_below(seed, 4);
    output.table_count = (output.region_count - 1) / output.regions_per_table + 1;
    memset(entries, 0xff, sizeof(entries));
    for (size_t i = 0; i < MOST_REGIONS; i++) {
        tables[i] = (struct pt_table){TABLES_AT + i * PAGE_SIZE, entries[i]};
        regions[i] = REGIONS_AT - i * MIB;
    }
    pt_output_fill_tables(&output, regions);
    return output;
}

static uint64_t entry_at(struct pt_pointers at)
{
    return entries[(at.base - TABLES_AT) / PAGE_SIZE][rtit_topa_index(at.mask_ptrs)];
}

static struct pt_pointers next_region(struct pt_pointers at)
{
    at.mask_ptrs = rtit_topa_pointers(rtit_topa_index(at.mask_ptrs) + 1, 0);
    if (entry_at(at) & TOPA_END)
        return (struct pt_pointers){entry_at(at) & TOPA_ADDRESS, rtit_topa_pointers(0, 0)};
    return at;
}

UNIT_TEST(pointers_and_positions_agree_with_the_tables)
{
    uint64_t seed = 5;

    for (int i = 0; i < 3000; i++) {
        struct pt_output output = random_output(&seed);
        uint64_t position = random_below(&seed, output.region_size * output.region_count);
        uint64_t region = position / output.region_size;
        uint64_t next = output.single_entry ? region : (region + 1) % output.region_count;
        struct pt_pointers at = pt_output_pointers(&output, regions, position);

        assert_int_equal(pt_output_position(&output, at), position);
        assert_int_equal(entry_at(at) & TOPA_ADDRESS, regions[region]);
        assert_int_equal(PAGE_SIZE << (entry_at(at) >> 6 & 0xf), output.region_size);
        assert_int_equal(entry_at(next_region(at)) & TOPA_ADDRESS, regions[next]);
    }
}

UNIT_TEST(registers_that_make_no_sense_stay_inside_the_ring)
{
    uint64_t seed = 6;

    for (int i = 0; i < 3000; i++) {
        struct pt_output output = random_output(&seed);
        struct pt_pointers garbage = {random_next(&seed), random_next(&seed)};

        assert_in_range(pt_output_position(&output, garbage), 0,
                        output.region_size * output.region_count);
    }
}

/* Follows the tables from `head` to the STOP, and gives the end of the first region with INT. */
static uint64_t walk(const struct pt_output *output, uint64_t head, uint64_t *interrupt_at)
{
    struct pt_pointers at = pt_output_pointers(output, regions, head);
    uint64_t end = align_down(head, output->region_size);

    *interrupt_at = UINT64_MAX;
    for (size_t i = 0; i < output->region_count; i++, at = next_region(at)) {
        end += output->region_size;
        if (entry_at(at) & TOPA_INT)
            *interrupt_at = MIN(*interrupt_at, end);
        if (entry_at(at) & TOPA_STOP)
            return end;
    }
    return UINT64_MAX;
}

UNIT_TEST(the_hardware_stops_before_unread_data_and_interrupts_in_time)
{
    uint64_t seed = 7;

    for (int i = 0; i < 300; i++) {
        struct pt_output output = random_output(&seed);
        size_t size = output.region_size * output.region_count;

        for (int move = 0; move < 30; move++) { /* each must also remove the last one's markers */
            uint64_t head = random_below(&seed, 5 * size), room = random_below(&seed, size + 1);
            uint64_t wake_at = head + random_below(&seed, size), interrupt_at;
            uint64_t region_end = align_up(head + 1, output.region_size);
            bool placed = pt_output_place_markers(&output, head, room, wake_at);

            assert_int_equal(placed, head + room >= region_end);
            if (!placed)
                continue;

            uint64_t stop_at = walk(&output, head, &interrupt_at);

            assert_int_equal(stop_at, output.single_entry
                                          ? region_end
                                          : align_down(head + room, output.region_size));
            assert_in_range(interrupt_at, region_end, MIN(stop_at, MAX(wake_at, region_end)));
        }
    }
}
