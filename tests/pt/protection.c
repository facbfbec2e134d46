/*
 * Hazard:   software and hypervisors rely on #GP to refuse what the CPU cannot do.
 * Stimulus: each write that the architecture forbids, one wrong bit or value at a time.
 * Failure:  no #GP(0), or a register that changed all the same.
 */
#include "tests/pt/traced_walk.h"

#define CTL_RESERVED (BIT(18) | BIT(23) | (BIT(31) - BIT(28)) | (BIT(55) - BIT(48)) | -BIT(57))
#define STATUS_RESERVED (BIT(3) | (BIT(32) - BIT(8)) | -BIT(49))

enum { ADDR_CFG_VALUES = 16 };

static void each_bit_faults(struct check *c, uint32_t msr, uint64_t bits, uint64_t always)
{
    for (; bits; bits &= bits - 1)
        expect_write_faults(c, msr, always | (bits & -bits));
}

/* With BranchEn, so that erratum BDM106 cannot be the cause of the fault. */
static void ctl_faults(struct check *c, uint64_t bits)
{
    expect_write_faults(c, IA32_RTIT_CTL, RTIT_CTL_BRANCH_EN | bits);
}

static void absent_msrs(struct check *c)
{
    bool any = false;

    for (const struct trace_msr *msr = trace_msrs; msr < trace_msrs + TRACE_MSRS; msr++) {
        uint64_t value;

        if (has_msr(c, msr->number))
            continue;
        any = true;
        if (msr_try_read(msr->number, &value) != FAULT_GP ||
            msr_try_write(msr->number, 0) != FAULT_GP)
            check_fail(c, "CPUID does not announce %s, but an access raises no #GP(0)", msr->name);
    }
    if (!any)
        check_skip(c, "the CPU has every trace MSR");
}

static void ctl_reserved(struct check *c)
{
    if (knows_reserved_bits(c))
        each_bit_faults(c, IA32_RTIT_CTL, CTL_RESERVED, RTIT_CTL_BRANCH_EN);
}

static void ctl_features(struct check *c)
{
    bool any = false;

    for (const struct ctl_flag *flag = ctl_flags; flag < ctl_flags + CTL_FLAGS; flag++)
        if (flag->feature & ~c->features) {
            any = true;
            check_case(c, "a feature that is not in CPUID");
            ctl_faults(c, flag->bit);
        }
    if (!any)
        check_skip(c, "the CPU has every feature");
}

/* 0 is always legal, since a field holds it when it is not used. */
static void illegal_values_fault(struct check *c, enum ctl_field_id id)
{
    struct ctl_field field = ctl_field(c, id);

    if ((field.legal | 1) == UINT16_MAX)
        check_skip(c, "the CPU supports every value of the field");
    for (uint64_t value = 1; value < FIELD_VALUES; value++)
        if (!(field.legal & BIT(value))) {
            check_case(c, "%s %lu", field.name, value);
            ctl_faults(c, field.enable | value << field.shift);
        }
}

static void addr_cfg(struct check *c)
{
    for (unsigned range = 0; range < ADDRESS_RANGES_MAX && knows_reserved_bits(c); range++)
        for (unsigned use = range < c->ranges ? ADDR_CFG_STOP + 1 : 1; use < ADDR_CFG_VALUES;
             use++) {
            check_case(c, "ADDR%u_CFG %u", range, use);
            ctl_faults(c, RTIT_CTL_ADDR_CFG(range, use));
        }
}

static void status_reserved(struct check *c)
{
    if (knows_reserved_bits(c))
        each_bit_faults(c, IA32_RTIT_STATUS,
                        STATUS_RESERVED |
                            (c->features & HAS_PRESERVATION ? 0 : RTIT_STATUS_PENDING) |
                            (c->features & HAS_PSB_AND_CYC ? 0 : RTIT_STATUS_BYTE_COUNT),
                        0);
}

static void base_reserved(struct check *c)
{
    if (c->features & HAS_MEMORY_OUTPUT)
        each_bit_faults(c, IA32_RTIT_OUTPUT_BASE, (BIT(7) - 1) | -BIT(c->physical_bits), 0);
    else
        check_skip(c, "the CPU has no output MSRs");
}

static void cr3_match_reserved(struct check *c)
{
    each_bit_faults(c, IA32_RTIT_CR3_MATCH, BIT(5) - 1, 0);
}

/* What is canonical depends on the widest addresses that the CPU has, whatever paging is in use. */
static void not_canonical(struct check *c)
{
    for (uint32_t msr = IA32_RTIT_ADDR_A(0); msr < IA32_RTIT_ADDR_A(c->ranges); msr++)
        for (unsigned bit = c->linear_bits - 1; bit < 64; bit++) {
            expect_write_faults(c, msr, BIT(bit));
            expect_write_faults(c, msr, ~BIT(bit));
        }
}

/* The output is a valid single range all the same, in case the CPU goes ahead. */
static void single_range_absent(struct check *c)
{
    struct output output;

    if (c->features & HAS_SINGLE_RANGE || !(c->features & HAS_TOPA))
        check_skip(c, "ToPA is not the CPU's only output to memory");
    else if (c->traits.reset_ctl & RTIT_CTL_TOPA)
        check_skip(c, "CTL.ToPA is always set, so no write can ask for a single range");
    else if (output_single(c, &output, PAGE_SIZE) &&
             program_output(c, output_pointers(&output, 0), 0))
        expect_write_faults(c, IA32_RTIT_CTL, output_ctl(&output, TRACE_KERNEL));
}

/* Gives the value of CTL, or 0. The trace runs round its ring until the check ends. */
static uint64_t start_tracing(struct check *c, uint64_t status)
{
    struct output output;

    if (!output_any(c, &output, PAGE_SIZE) ||
        !program_output(c, output_pointers(&output, 0), status) ||
        !expect_write(c, IA32_RTIT_CTL, output_ctl(&output, TRACE_KERNEL)))
        return 0;
    return output_ctl(&output, TRACE_KERNEL);
}

/* Each write is of the value that was there at the start, so none can do harm. */
static void other_writes_fault(struct check *c, uint64_t status)
{
    if (!start_tracing(c, status))
        return;
    for (const struct trace_msr *msr = trace_msrs + 1; msr < trace_msrs + TRACE_MSRS; msr++)
        if (has_msr(c, msr->number))
            expect_write_faults(c, msr->number, read_msr(c, msr->number));
    trace_msrs_reset();
}

static void writes_while_stopped(struct check *c)
{
    check_case(c, "with TraceEn and Stopped");
    other_writes_fault(c, RTIT_STATUS_STOPPED);
    check_case(c, "with TraceEn and Error");
    other_writes_fault(c, RTIT_STATUS_ERROR);
}

static void ctl_while_tracing(struct check *c)
{
    const uint64_t changes[] = {RTIT_CTL_OS, RTIT_CTL_USER, RTIT_CTL_TSC_EN, RTIT_CTL_DIS_RETC};
    uint64_t ctl = start_tracing(c, 0);

    if (!ctl)
        return;
    check_case(c, "with TraceEn set");
    for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
        expect_write_faults(c, IA32_RTIT_CTL, ctl ^ changes[i]);
    /* The same value is legal, and so is any change that comes with clearing TraceEn. */
    if (check_ok(c) && expect_write_holds(c, IA32_RTIT_CTL, ctl))
        expect_write_holds(c, IA32_RTIT_CTL, ctl ^ (RTIT_CTL_TRACE_EN | RTIT_CTL_USER));
}

PT_TEST(absent_msrs, 220, "pt.gp-absent-msr", "an MSR that CPUID does not announce faults", 0);
PT_TEST(ctl_reserved, 220, "pt.gp-ctl-reserved", "a reserved bit of CTL faults", 0);
PT_TEST(ctl_features, 220, "pt.gp-ctl-feature", "a CTL bit for an absent feature faults", 0);
PT_TEST_WITH(mtc_freq, illegal_values_fault(c, FIELD_MTC_FREQ), 220, "pt.gp-mtc-freq",
             "an MTCFreq that CPUID does not list faults", 0);
PT_TEST_WITH(cyc_thresh, illegal_values_fault(c, FIELD_CYC_THRESH), 220, "pt.gp-cyc-thresh",
             "a CycThresh that CPUID does not list faults", 0);
PT_TEST_WITH(psb_freq, illegal_values_fault(c, FIELD_PSB_FREQ), 220, "pt.gp-psb-freq",
             "a PSBFreq that CPUID does not list faults", 0);
PT_TEST(addr_cfg, 220, "pt.gp-addr-cfg", "ADDRn_CFG above 2, or for an absent range, faults", 0);
PT_TEST(status_reserved, 220, "pt.gp-status-reserved", "a reserved bit of STATUS faults", 0);
PT_TEST(base_reserved, 220, "pt.gp-base-reserved", "a reserved bit of OUTPUT_BASE faults", 0);
PT_TEST(cr3_match_reserved, 220, "pt.gp-cr3-match-reserved", "a reserved bit of CR3_MATCH faults",
        HAS_CR3_FILTER);
PT_TEST(not_canonical, 220, "pt.gp-not-canonical", "a range address that is not canonical faults",
        HAS_ADDRESS_FILTER);
PT_TEST(single_range_absent, 220, "pt.gp-no-single-range",
        "TraceEn without ToPA faults on a CPU that has no single range", 0);
PT_TEST_WITH(writes_while_tracing, other_writes_fault(c, 0), 220, "pt.gp-while-tracing",
             "a write to any MSR but CTL faults while TraceEn is set", 0);
PT_TEST(writes_while_stopped, 220, "pt.gp-while-stopped",
        "those writes fault even when Stopped or Error has ended the output", 0);
PT_TEST(ctl_while_tracing, 220, "pt.gp-ctl-while-tracing",
        "a change to CTL faults unless it clears TraceEn", 0);
