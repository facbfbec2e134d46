/*
 * Hazard:   a malformed mask, offset or table raises no #GP, and must not send the trace astray.
 * Stimulus: each operational error of the architecture; then a repair and a sound trace.
 * Failure:  no STATUS.Error, a write outside the ring, or no trace after the repair.
 * The CPU may see an error at the enable or only when it gets there, and may lose buffered bytes.
 */
#include "kernel/mm/layout.h"
#include "kernel/time/clock.h"
#include "tests/pt/traced_walk.h"

#define ENTRY_RESERVED (BIT(1) | BIT(3) | BIT(5) | BIT(10) | BIT(11))
#define REGION (8 * KIB)

enum { NEAR_END = OFFSET_STEP_MAX };

/* CTL and STATUS as they were while TraceEn was still set. */
static uint64_t last_ctl, last_status;

static void walk_into_error(const uint8_t *steps, size_t count, uint64_t unused)
{
    (void)unused;
    walk(steps, count, 0);
    (void)poll_until(msr_try_read(IA32_RTIT_STATUS, &last_status) != NO_FAULT ||
                         last_status & RTIT_STATUS_ERROR,
                     20 * MILLISECOND);
    msr_try_read(IA32_RTIT_CTL, &last_ctl);
}

/* Only the last `written` bytes of the ring may get trace before the error. */
static bool raises_error(struct check *c, const struct output *output, struct pointers pointers,
                         uint64_t written)
{
    struct traced_walk traced = {
        .output = output, .body = walk_into_error, .steps = 4UL * SHORT_WALK};

    if (!program_output(c, pointers, 0) || !call_walk(c, &traced))
        return false;
    if (!(read_msr(c, IA32_RTIT_STATUS) & RTIT_STATUS_ERROR))
        return check_fail(c, "STATUS.Error is not set");
    if (!(last_ctl & RTIT_CTL_TRACE_EN) ||
        (last_status & RTIT_STATUS_ERROR && last_status & RTIT_STATUS_TRIGGER_EN))
        return check_fail(c, "an error clears TriggerEn and not TraceEn: %s, %s",
                          REGISTER_TEXT(IA32_RTIT_CTL, last_ctl),
                          REGISTER_TEXT(IA32_RTIT_STATUS, last_status));
    output_mark(output, output->size - written, written);
    return expect_no_stray_write(c);
}

static void recovers(struct check *c, const struct output *output)
{
    check_case(c, "after the repair");
    expect_walk(
        c, &(struct traced_walk){.output = output, .from = output->regions[0].size - NEAR_END});
}

/* Every address that these could be taken to mean lies in the range or its guard pages. */
static void bad_single_range(struct check *c, uint64_t base_offset, uint64_t mask_ptrs)
{
    struct output output;

    if (output_single(c, &output, PAGE_SIZE) &&
        raises_error(c, &output,
                     (struct pointers){output.regions[0].start + base_offset, mask_ptrs},
                     output.size))
        recovers(c, &output);
}

static bool one_region(struct check *c, struct output *output)
{
    return output_topa(c, output, &(struct topa_layout){.sizes = {REGION}});
}

/* The trace starts near the end of the first region, so it soon reaches entry 1 too. */
static void bad_entry(struct check *c, const struct output *output, size_t index, uint64_t value)
{
    uint64_t *entry = output_entry(output, 0) + index, good = *entry;

    check_case(c, "entry %zu is %#lx", index, value);
    *entry = value;
    raises_error(c, output, output_pointers(output, REGION - NEAR_END),
                 index ? NEAR_END : output->size);
    *entry = good;
    recovers(c, output);
}

static void each_bit_is_bad(struct check *c, size_t index, uint64_t bits)
{
    struct output output;

    if (!one_region(c, &output))
        return;
    for (unsigned bit = 0; bit < 64 && check_ok(c); bit++)
        if (bits & BIT(bit))
            bad_entry(c, &output, index, output_entry(&output, 0)[index] | BIT(bit));
}

static void reserved_bits(struct check *c)
{
    if (knows_reserved_bits(c))
        each_bit_is_bad(c, 0, ENTRY_RESERVED);
}

/* A sound copy of the table, at `offset` in a page of its own. */
static phys_t copy_table(struct check *c, const struct output *output, size_t offset)
{
    phys_t page = check_alloc(c, PAGE_SIZE, true);

    for (size_t i = 0; page && i < 2; i++)
        ((uint64_t *)phys_to_virt(page + offset))[i] = output_entry(output, 0)[i];
    return page ? page + offset : 0;
}

static void end_first(struct check *c)
{
    struct output output;
    phys_t other = one_region(c, &output) ? copy_table(c, &output, 0) : 0;

    if (other)
        bad_entry(c, &output, 0, other | TOPA_END);
}

static void table_misaligned(struct check *c)
{
    struct output output;

    if (!one_region(c, &output))
        return;
    for (size_t offset = BIT(7); offset < PAGE_SIZE && check_ok(c); offset *= 2) {
        phys_t table = copy_table(c, &output, offset);

        check_case(c, "a table at %#lx", table);
        if (table)
            raises_error(c, &output, (struct pointers){table, rtit_topa_pointers(0, 0)},
                         output.size);
    }
    recovers(c, &output);
}

static void offset_past_region(struct check *c)
{
    struct output output;

    if (one_region(c, &output) &&
        raises_error(c, &output,
                     (struct pointers){output.regions[0].table, rtit_topa_pointers(0, REGION)},
                     output.size))
        recovers(c, &output);
}

static void single_entry_rules(struct check *c)
{
    struct output output;

    if (c->features & HAS_MANY_ENTRIES)
        check_skip(c, "the CPU takes many regions for each ToPA table");

    phys_t other = one_region(c, &output) ? copy_table(c, &output, 0) : 0;

    if (!other)
        return;
    output_entry(&output, 0)[2] = output_entry(&output, 0)[1];
    bad_entry(c, &output, 1, *output_entry(&output, 0));
    bad_entry(c, &output, 1, other | TOPA_END);
}

PT_TEST_WITH(mask_hole, bad_single_range(c, 0, rtit_single_range(PAGE_SIZE, 0) & ~BIT(9)), 260,
             "pt.error-mask-hole", "a mask with a hole sets Error", HAS_SINGLE_RANGE);
PT_TEST_WITH(base_in_mask, bad_single_range(c, BIT(9), rtit_single_range(PAGE_SIZE, 0)), 260,
             "pt.error-range-alignment", "a misaligned single range sets Error", HAS_SINGLE_RANGE);
PT_TEST_WITH(offset_past_mask, bad_single_range(c, 0, rtit_single_range(PAGE_SIZE, PAGE_SIZE)), 260,
             "pt.error-range-offset", "an offset above the mask sets Error", HAS_SINGLE_RANGE);
PT_TEST(reserved_bits, 260, "pt.error-entry-reserved", "a reserved bit in an entry sets Error",
        HAS_TOPA);
PT_TEST_WITH(address_too_wide, each_bit_is_bad(c, 0, -BIT(c->physical_bits)), 260,
             "pt.error-entry-address", "an address bit beyond MAXPHYADDR in an entry sets Error",
             HAS_TOPA);
PT_TEST_WITH(region_misaligned, each_bit_is_bad(c, 0, PAGE_SIZE), 260, "pt.error-region-alignment",
             "a region that is not aligned to its size sets Error", HAS_TOPA);
PT_TEST(table_misaligned, 260, "pt.error-table-alignment",
        "a table that is not aligned to 4 KiB sets Error", HAS_TOPA);
PT_TEST(offset_past_region, 260, "pt.error-region-offset",
        "an offset as large as the region sets Error", HAS_TOPA);
PT_TEST_WITH(end_with_markers, each_bit_is_bad(c, 1, TOPA_INT | TOPA_STOP), 260,
             "pt.error-end-markers", "END with INT or STOP sets Error", HAS_TOPA);
PT_TEST(end_first, 260, "pt.error-end-first", "END in a table's first entry sets Error", HAS_TOPA);
PT_TEST(single_entry_rules, 260, "pt.error-single-entry",
        "a second region or a chain sets Error on a single-entry CPU", HAS_TOPA);
