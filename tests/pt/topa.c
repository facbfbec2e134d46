/*
 * Hazard:   the CPU follows ToPA tables by itself, to any physical address.
 * Stimulus: trace known walks through regions and tables of many shapes, each between guard pages.
 * Failure:  a byte outside the stretch that the MSRs name, or a stretch that is not the walk.
 */
#include "kernel/log/log.h"
#include "kernel/mm/page.h"
#include "tests/pt/traced_walk.h"

enum { NEAR_END = 128 };

static void go_round(struct check *c, const struct topa_layout *layout)
{
    struct output output;

    if (output_topa(c, &output, layout))
        expect_one_lap(c, &output);
}

static void end_to_itself(struct check *c)
{
    go_round(c, &(struct topa_layout){.sizes = {8 * KIB}});
}

static bool fits_in_memory(uint64_t size)
{
    struct guarded probe = {0};
    bool fits = guarded_alloc(&probe, size, true);

    guarded_free_all(&probe);
    return fits;
}

/* The trace starts near the region's end, and must go on at its start. */
static void sizes(struct check *c)
{
    struct output output;

    for (uint64_t size = PAGE_SIZE; size <= TOPA_LARGEST_REGION && check_ok(c); size *= 2) {
        if (size > GUARDED_MARKED_MAX && !fits_in_memory(size)) {
            log_note("pt.topa-sizes: cpu %u: no memory for regions of %lu MiB and up", c->index,
                     size / MIB);
            return;
        }
        check_case(c, "a region of %lu KiB", size / KIB);
        if (output_topa(c, &output, &(struct topa_layout){.sizes = {size}}))
            expect_walk(c, &(struct traced_walk){.output = &output, .from = size - NEAR_END});
        check_free(c);
    }
}

static void entries(struct check *c)
{
    go_round(c, &(struct topa_layout){
                    .sizes = {4 * KIB, 16 * KIB, 4 * KIB, 4 * KIB, 32 * KIB, 8 * KIB, 4 * KIB}});
}

static void chain(struct check *c)
{
    go_round(c, &(struct topa_layout){
                    .sizes = {4 * KIB, 4 * KIB, 8 * KIB, 4 * KIB, 4 * KIB, 4 * KIB, 4 * KIB},
                    .regions_per_table = 2});
}

static void long_table(struct check *c)
{
    const struct topa_layout layout = {.sizes = {4 * KIB, 4 * KIB},
                                       .first_index = TOPA_ENTRIES_PER_PAGE - 1};
    struct output output;

    if (output_topa(c, &output, &layout))
        expect_walk(c, &(struct traced_walk){.output = &output, .from = 4 * KIB - NEAR_END});
}

static void end_ignores_size(struct check *c)
{
    struct output output;

    if (!output_topa(c, &output, &(struct topa_layout){.sizes = {4 * KIB}}))
        return;
    output_entry(&output, 0)[1] |= topa_entry(0, TOPA_LARGEST_REGION);
    expect_walk(c, &(struct traced_walk){.output = &output, .from = 4 * KIB - NEAR_END});
}

static struct topa_layout any_chain(const struct check *c)
{
    if (c->features & HAS_MANY_ENTRIES)
        return (struct topa_layout){.sizes = {4 * KIB, 4 * KIB}, .regions_per_table = 1};
    return (struct topa_layout){.sizes = {16 * KIB}}; /* room for a PSB, whatever its period */
}

static void lapped(struct check *c)
{
    struct topa_layout layout = any_chain(c);
    struct output output;

    if (output_topa(c, &output, &layout) &&
        expect_walk(
            c, &(struct traced_walk){.output = &output, .steps = WALK_STEPS_MAX, .laps = true}))
        export_capture(c, NULL, 0);
}

static void high(struct check *c)
{
    struct topa_layout layout = any_chain(c);

    c->memory.lowest = 4 * GIB;
    go_round(c, &layout);
}

PT_TEST(end_to_itself, 250, "pt.topa-end", "END back to its own table makes a ring", HAS_TOPA);
PT_TEST(sizes, 250, "pt.topa-sizes", "regions of 4 KiB to 128 MiB end at their size", HAS_TOPA);
PT_TEST(entries, 250, "pt.topa-entries", "the regions of a table form one stream",
        HAS_TOPA | HAS_MANY_ENTRIES);
PT_TEST(chain, 250, "pt.topa-chain", "END leads from table to table", HAS_TOPA | HAS_MANY_ENTRIES);
PT_TEST(long_table, 250, "pt.topa-long-table", "a table goes on past its first page",
        HAS_TOPA | HAS_MANY_ENTRIES);
PT_TEST(end_ignores_size, 250, "pt.topa-end-size", "the size in an END entry is ignored", HAS_TOPA);
PT_TEST(lapped, 250, "pt.topa-lapped", "after several laps, the ring holds the newest trace",
        HAS_TOPA);
PT_TEST(high, 250, "pt.topa-above-4g", "tables and regions work above 4 GiB", HAS_TOPA);
