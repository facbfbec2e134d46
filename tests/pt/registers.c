/*
 * Hazard:   saving and restoring a trace needs MSRs that keep every legal value, on each CPU apart.
 * Stimulus: write each defined bit and encoding, with TraceEn clear, and read it back.
 * Failure:  a legal write faults, a bit does not stick, or another CPU's write shows.
 * Real CPUs drop the low bits of what counts bytes, and fix the bits that they have no use for.
 */
#include "drivers/pt/pt.h"
#include "kernel/cpu/smp.h"
#include "tests/pt/msrs.h"

#define CPUID7_ECX_TME BIT(13)
enum { LEAST_PHYSICAL_BITS = 36 };

/* Each bit of `bits` alone on top of `always`, then all of them, then none. */
static void walk_bits(struct check *c, uint32_t msr, uint64_t bits, uint64_t always)
{
    for (unsigned bit = 0; bit < 64; bit++)
        if (bits & BIT(bit))
            expect_write_holds(c, msr, always | BIT(bit));
    expect_write_holds(c, msr, always | bits);
    expect_write_holds(c, msr, always);
}

/* With memory encryption, the top bits name a key, and some keys are barred. */
static uint64_t address_bits(const struct check *c, unsigned lowest)
{
    bool has_keys = cpuid(7, 0).ecx & CPUID7_ECX_TME;

    return BIT(has_keys ? LEAST_PHYSICAL_BITS : c->physical_bits) - BIT(lowest);
}

/* BranchEn stays set, for erratum BDM106. A CPU that has no single range may hold ToPA set. */
static void ctl_bits(struct check *c)
{
    uint64_t fixed = c->features & HAS_SINGLE_RANGE ? 0 : c->traits.reset_ctl & RTIT_CTL_TOPA;
    uint64_t flags = 0, always = RTIT_CTL_BRANCH_EN | fixed;

    if (fixed)
        check_note(c, "CTL.ToPA is always set");
    if (c->traits.reset_ctl & RTIT_CTL_BRANCH_EN)
        check_fail_unless(c, ERRATUM_BDM106, "CTL.BranchEn cannot be cleared");
    for (const struct ctl_flag *flag = ctl_flags; flag < ctl_flags + CTL_FLAGS; flag++)
        if (!(flag->feature & ~c->features))
            flags |= flag->bit;
    walk_bits(c, IA32_RTIT_CTL, flags, always);
    for (enum ctl_field_id id = 0; id < CTL_FIELDS; id++) {
        struct ctl_field field = ctl_field(c, id);

        for (uint64_t value = 0; value < FIELD_VALUES; value++)
            if (field.legal & BIT(value))
                expect_write_holds(c, IA32_RTIT_CTL, always | field.enable | value << field.shift);
    }
    for (unsigned range = 0; range < c->ranges; range++)
        for (unsigned use = ADDR_CFG_FILTER; use <= ADDR_CFG_STOP; use++)
            expect_write_holds(c, IA32_RTIT_CTL, always | RTIT_CTL_ADDR_CFG(range, use));
}

/* The bits that a count of bytes in the upper half of an MSR must keep, if it has this step. */
static uint64_t counting_bits(struct check *c, const char *field, uint64_t step)
{
    if (step > OFFSET_STEP_MAX)
        check_fail(c, "%s moves in steps of more than %d bytes", field, OFFSET_STEP_MAX);
    else if (step > 1)
        check_note(c, "%s moves in steps of %lu bytes", field, step);
    return -step << 32;
}

static void status_bits(struct check *c)
{
    uint64_t enables = read_msr(c, IA32_RTIT_STATUS) & RTIT_STATUS_ENABLES;
    uint64_t bits = RTIT_STATUS_ERROR | RTIT_STATUS_STOPPED;

    if (c->features & HAS_PSB_AND_CYC)
        bits |= RTIT_STATUS_BYTE_COUNT &
                counting_bits(c, "PacketByteCnt", measure_step(IA32_RTIT_STATUS, 32, 0));
    walk_bits(c, IA32_RTIT_STATUS, bits, enables);
    check_case(c, "after a write to the read-only bits");
    expect_write(c, IA32_RTIT_STATUS, enables ^ RTIT_STATUS_ENABLES);
    expect_msr(c, IA32_RTIT_STATUS, enables);
}

static bool has_output_msrs(struct check *c)
{
    return c->features & HAS_MEMORY_OUTPUT || check_skip(c, "the CPU has no output MSRs");
}

static void base_bits(struct check *c)
{
    if (has_output_msrs(c))
        walk_bits(c, IA32_RTIT_OUTPUT_BASE, address_bits(c, 7), 0);
}

static void mask_bits(struct check *c)
{
    if (!has_output_msrs(c))
        return;

    uint64_t bits = counting_bits(c, "the output offset", c->traits.offset_step);

    /* With single-entry ToPA alone, there is neither a mask nor an index to keep. */
    if (c->features & (HAS_SINGLE_RANGE | HAS_MANY_ENTRIES))
        bits |= UINT32_MAX;
    else
        check_note(c, "bits 31:7 have no use on this CPU, and are not judged");
    walk_bits(c, IA32_RTIT_OUTPUT_MASK_PTRS, bits, RTIT_MASK_RESET);
    check_case(c, "after a write of 0");
    expect_write(c, IA32_RTIT_OUTPUT_MASK_PTRS, 0);
    expect_msr(c, IA32_RTIT_OUTPUT_MASK_PTRS, RTIT_MASK_RESET);
}

static void cr3_match_bits(struct check *c)
{
    bool takes_low_bits = msr_try_write(IA32_RTIT_CR3_MATCH, PAGE_SIZE - BIT(5)) == NO_FAULT;

    if (takes_low_bits ||
        check_fail_unless(c, ERRATUM_SKL141, "writing bits 11:5 of CR3_MATCH faults"))
        walk_bits(c, IA32_RTIT_CR3_MATCH, address_bits(c, takes_low_bits ? 5 : 12), 0);
}

static void range_bits(struct check *c)
{
    uint64_t lower_half = BIT(47) - 1;

    for (uint32_t msr = IA32_RTIT_ADDR_A(0); msr < IA32_RTIT_ADDR_A(c->ranges); msr++) {
        walk_bits(c, msr, lower_half, 0);
        walk_bits(c, msr, lower_half, ~lower_half);
    }
}

/* A legal value for the MSR, which differs between the CPU under test and the others. */
static uint64_t value_for(const struct check *c, uint32_t msr, bool own)
{
    if (msr == IA32_RTIT_CTL)
        return reset_value(c, msr) | RTIT_CTL_BRANCH_EN | (own ? RTIT_CTL_OS : RTIT_CTL_USER);
    return reset_value(c, msr) | (own ? MIB : 2 * MIB)
                                     << (msr == IA32_RTIT_OUTPUT_MASK_PTRS ? 32 : 0);
}

static void write_as_other_cpu(void *check)
{
    pt_borrow_hardware();
    for (const struct trace_msr *msr = trace_msrs; msr < trace_msrs + TRACE_MSRS; msr++)
        msr_try_write(msr->number, value_for(check, msr->number, false));
    trace_msrs_reset();
    pt_return_hardware();
}

static void per_cpu(struct check *c)
{
    if (cpu_count() < 2)
        check_skip(c, "the machine has one CPU");
    for (const struct trace_msr *msr = trace_msrs; msr < trace_msrs + TRACE_MSRS; msr++)
        if (has_msr(c, msr->number) && msr->number != IA32_RTIT_STATUS)
            expect_write(c, msr->number, value_for(c, msr->number, true));
    for_each_online_cpu (other) {
        if (other == c->index)
            continue;
        check_case(c, "after writes on cpu %u", other);
        if (!smp_call(other, write_as_other_cpu, c))
            check_error(c, "that CPU did not answer");
        for (const struct trace_msr *msr = trace_msrs; msr < trace_msrs + TRACE_MSRS; msr++)
            if (has_msr(c, msr->number) && msr->number != IA32_RTIT_STATUS)
                expect_msr(c, msr->number, value_for(c, msr->number, true));
    }
}

PT_TEST(ctl_bits, 210, "pt.ctl-bits", "CTL keeps each announced bit and encoding", 0);
PT_TEST(status_bits, 210, "pt.status-bits",
        "STATUS keeps Error, Stopped and the byte count, and ignores the read-only bits", 0);
PT_TEST(base_bits, 210, "pt.base-bits", "OUTPUT_BASE keeps each address bit", 0);
PT_TEST(mask_bits, 210, "pt.mask-bits",
        "OUTPUT_MASK_PTRS keeps its mask or index, and an offset in steps of at most 64 bytes", 0);
PT_TEST(cr3_match_bits, 210, "pt.cr3-match-bits", "CR3_MATCH keeps each address bit",
        HAS_CR3_FILTER);
PT_TEST(range_bits, 210, "pt.range-bits", "the address ranges keep canonical addresses",
        HAS_ADDRESS_FILTER);
PT_TEST(per_cpu, 210, "pt.per-cpu", "each logical CPU has trace MSRs of its own", 0);
