/*
 * Hazard:   a malformed mask, offset or table raises no #GP, and must not send the trace astray.
 * Stimulus: each operational error of the architecture; then a repair and a sound trace.
 * Failure:  no STATUS.Error, a write outside the ring, or no trace after the repair.
 * The CPU may see an error at the enable or only when it gets there, and may lose buffered bytes.
 */
#include "kernel/mm/layout.h"
#include "kernel/time/clock.h"
#include "tests/pt/trial.h"

#define ENTRY_RESERVED (BIT(1) | BIT(3) | BIT(5) | BIT(10) | BIT(11))
#define REGION (8 * KIB)

enum { NEAR_END = 64 };

/* As they were while TraceEn was still set. */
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
static bool raises_error(struct core *c, const struct ring *ring, struct pointers pointers,
                         uint64_t written)
{
    struct trial trial = {.ring = ring, .body = walk_into_error, .steps = 4UL * SHORT_WALK};

    if (!trial_program(c, pointers, 0) || !trial_call(c, &trial))
        return false;
    if (!(core_read(c, IA32_RTIT_STATUS) & RTIT_STATUS_ERROR))
        return core_fail(c, "STATUS.Error is not set");
    if (!(last_ctl & RTIT_CTL_TRACE_EN) ||
        (last_status & RTIT_STATUS_ERROR && last_status & RTIT_STATUS_TRIGGER_EN))
        return core_fail(c, "an error clears TriggerEn and not TraceEn: CTL=%#lx STATUS=%#lx",
                         last_ctl, last_status);
    ring_take(ring, ring->size - written, written, NULL);
    return trial_check_memory(c);
}

static void recovers(struct core *c, const struct ring *ring)
{
    core_doing(c, "after the repair");
    trial_walk(c, &(struct trial){.ring = ring, .from = ring->regions[0].size - NEAR_END});
}

/* Every address that these could be taken to mean lies in the range or its guard pages. */
static void bad_single_range(struct core *c, uint64_t base_offset, uint64_t mask_ptrs)
{
    struct ring ring;

    if (ring_single(c, &ring, PAGE_SIZE) &&
        raises_error(c, &ring, (struct pointers){ring.regions[0].start + base_offset, mask_ptrs},
                     ring.size))
        recovers(c, &ring);
}

static void mask_hole(struct core *c)
{
    bad_single_range(c, 0, rtit_single_range(PAGE_SIZE, 0) & ~BIT(9));
}

static void base_in_mask(struct core *c)
{
    bad_single_range(c, BIT(9), rtit_single_range(PAGE_SIZE, 0));
}

static void offset_past_mask(struct core *c)
{
    bad_single_range(c, 0, rtit_single_range(PAGE_SIZE, PAGE_SIZE));
}

static bool one_region(struct core *c, struct ring *ring)
{
    return ring_topa(c, ring, &(struct topa_layout){.sizes = {REGION}});
}

/* The trace starts near the end of the first region, so it soon reaches entry 1 too. */
static void bad_entry(struct core *c, const struct ring *ring, size_t index, uint64_t value)
{
    uint64_t *entry = ring_entry(ring, 0) + index, good = *entry;

    core_doing(c, "entry %zu is %#lx", index, value);
    *entry = value;
    raises_error(c, ring, ring_pointers(ring, REGION - NEAR_END), index ? NEAR_END : ring->size);
    *entry = good;
    recovers(c, ring);
}

static void each_bit_is_bad(struct core *c, size_t index, uint64_t bits)
{
    struct ring ring;

    if (!one_region(c, &ring))
        return;
    for (unsigned bit = 0; bit < 64 && !c->ended; bit++)
        if (bits & BIT(bit))
            bad_entry(c, &ring, index, ring_entry(&ring, 0)[index] | BIT(bit));
}

static void reserved_bits(struct core *c)
{
    each_bit_is_bad(c, 0, ENTRY_RESERVED);
}

static void address_too_wide(struct core *c)
{
    each_bit_is_bad(c, 0, -BIT(c->physical_bits));
}

static void region_misaligned(struct core *c)
{
    each_bit_is_bad(c, 0, PAGE_SIZE);
}

static void end_with_markers(struct core *c)
{
    each_bit_is_bad(c, 1, TOPA_INT | TOPA_STOP);
}

/* A sound copy of the table, at `offset` in a page of its own. */
static phys_t copy_table(struct core *c, const struct ring *ring, size_t offset)
{
    phys_t page = guarded_alloc(&c->memory, PAGE_SIZE, true);

    if (!page)
        return core_error(c, "out of memory");
    for (size_t i = 0; i < 2; i++)
        ((uint64_t *)phys_to_virt(page + offset))[i] = ring_entry(ring, 0)[i];
    return page + offset;
}

static void end_first(struct core *c)
{
    struct ring ring;
    phys_t other = one_region(c, &ring) ? copy_table(c, &ring, 0) : 0;

    if (other)
        bad_entry(c, &ring, 0, other | TOPA_END);
}

static void table_misaligned(struct core *c)
{
    struct ring ring;

    if (!one_region(c, &ring))
        return;
    for (size_t offset = BIT(7); offset < PAGE_SIZE && !c->ended; offset *= 2) {
        phys_t table = copy_table(c, &ring, offset);

        core_doing(c, "a table at %#lx", table);
        if (table)
            raises_error(c, &ring, (struct pointers){table, rtit_topa_pointers(0, 0)}, ring.size);
    }
    recovers(c, &ring);
}

static void offset_past_region(struct core *c)
{
    struct ring ring;

    if (one_region(c, &ring) &&
        raises_error(c, &ring,
                     (struct pointers){ring.regions[0].table, rtit_topa_pointers(0, REGION)},
                     ring.size))
        recovers(c, &ring);
}

static void single_entry_rules(struct core *c)
{
    struct ring ring;

    if (c->features & HAS_MANY_ENTRIES)
        core_skip(c, "the CPU takes many regions for each ToPA table");

    phys_t other = one_region(c, &ring) ? copy_table(c, &ring, 0) : 0;

    if (!other)
        return;
    ring_entry(&ring, 0)[2] = ring_entry(&ring, 0)[1];
    bad_entry(c, &ring, 1, *ring_entry(&ring, 0));
    bad_entry(c, &ring, 1, other | TOPA_END);
}

PT_TEST(mask_hole, 260, "pt.error-mask-hole", "a mask with a hole sets Error", HAS_SINGLE_RANGE);
PT_TEST(base_in_mask, 260, "pt.error-range-alignment", "a misaligned single range sets Error",
        HAS_SINGLE_RANGE);
PT_TEST(offset_past_mask, 260, "pt.error-range-offset", "an offset above the mask sets Error",
        HAS_SINGLE_RANGE);
PT_TEST(reserved_bits, 260, "pt.error-entry-reserved", "a reserved bit in an entry sets Error",
        HAS_TOPA);
PT_TEST(address_too_wide, 260, "pt.error-entry-address",
        "an address bit beyond MAXPHYADDR in an entry sets Error", HAS_TOPA);
PT_TEST(region_misaligned, 260, "pt.error-region-alignment",
        "a region that is not aligned to its size sets Error", HAS_TOPA);
PT_TEST(table_misaligned, 260, "pt.error-table-alignment",
        "a table that is not aligned to 4 KiB sets Error", HAS_TOPA);
PT_TEST(offset_past_region, 260, "pt.error-region-offset",
        "an offset as large as the region sets Error", HAS_TOPA);
PT_TEST(end_with_markers, 260, "pt.error-end-markers", "END with INT or STOP sets Error", HAS_TOPA);
PT_TEST(end_first, 260, "pt.error-end-first", "END in a table's first entry sets Error", HAS_TOPA);
PT_TEST(single_entry_rules, 260, "pt.error-single-entry",
        "a second region or a chain sets Error on a single-entry CPU", HAS_TOPA);
