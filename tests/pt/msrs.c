#include "tests/pt/msrs.h"

#include "tests/pt/explain.h"

const struct ctl_flag ctl_flags[CTL_FLAGS] = {
    {RTIT_CTL_CYC_EN, HAS_PSB_AND_CYC},
    {RTIT_CTL_OS, 0},
    {RTIT_CTL_USER, 0},
    {RTIT_CTL_PWR_EVT_EN, HAS_POWER_EVENTS},
    {RTIT_CTL_FUP_ON_PTW, HAS_PTWRITE},
    {RTIT_CTL_FABRIC_EN, HAS_FABRIC},
    {RTIT_CTL_CR3_FILTER, HAS_CR3_FILTER},
    {RTIT_CTL_TOPA, HAS_TOPA},
    {RTIT_CTL_MTC_EN, HAS_MTC},
    {RTIT_CTL_TSC_EN, 0},
    {RTIT_CTL_DIS_RETC, 0},
    {RTIT_CTL_PTW_EN, HAS_PTWRITE},
    {RTIT_CTL_BRANCH_EN, 0},
    {RTIT_CTL_EVENT_EN, HAS_EVENT_TRACE},
    {RTIT_CTL_DIS_TNT, HAS_TNT_DISABLE},
    {RTIT_CTL_INJECT_ON_ENABLE, HAS_PRESERVATION},
};

struct ctl_field ctl_field(const struct check *c, enum ctl_field_id id)
{
    const struct ctl_field fields[CTL_FIELDS] = {
        {"MTCFreq", __builtin_ctzll(RTIT_CTL_MTC_FREQ(1)),
         c->features & HAS_MTC ? RTIT_CTL_MTC_EN : 0, c->mtc_frequencies},
        {"CycThresh", __builtin_ctzll(RTIT_CTL_CYC_THRESH(1)),
         c->features & HAS_PSB_AND_CYC ? RTIT_CTL_CYC_EN : 0, c->cycle_thresholds},
        {"PSBFreq", __builtin_ctzll(RTIT_CTL_PSB_FREQ(1)), 0, c->psb_frequencies},
    };

    return fields[id];
}

bool has_msr(const struct check *c, uint32_t msr)
{
    if (msr == IA32_RTIT_OUTPUT_BASE || msr == IA32_RTIT_OUTPUT_MASK_PTRS)
        return c->features & HAS_MEMORY_OUTPUT;
    if (msr == IA32_RTIT_CR3_MATCH)
        return c->features & HAS_CR3_FILTER;
    return msr < IA32_RTIT_ADDR_A(c->ranges);
}

bool knows_reserved_bits(struct check *c)
{
    return !(c->features & HAS_NEWER_FEATURES) ||
           check_skip(c,
                      "CPUID announces features newer than this suite, which may use those bits");
}

uint64_t reset_value(const struct check *c, uint32_t msr)
{
    if (msr == IA32_RTIT_CTL)
        return c->traits.reset_ctl;
    return msr == IA32_RTIT_OUTPUT_MASK_PTRS ? RTIT_MASK_RESET : 0;
}

uint64_t read_msr(struct check *c, uint32_t msr)
{
    uint64_t value = 0;

    if (msr_try_read(msr, &value) != NO_FAULT)
        check_fail(c, "reading %s faults", trace_msr_name(msr));
    return value;
}

bool expect_write(struct check *c, uint32_t msr, uint64_t value)
{
    if (msr_try_write(msr, value) != NO_FAULT)
        check_fail(c, "writing %s faults", REGISTER_TEXT(msr, value));
    return check_ok(c);
}

bool expect_register(struct check *c, uint32_t msr, uint64_t seen, uint64_t expected)
{
    if (!check_ok(c) || seen == expected)
        return check_ok(c);
    explain_failure(c);
    return expect_text(&c->test, REGISTER_TEXT(msr, seen), REGISTER_TEXT(msr, expected), "%s",
                       trace_msr_name(msr));
}

bool expect_msr(struct check *c, uint32_t msr, uint64_t expected)
{
    return expect_register(c, msr, read_msr(c, msr), expected);
}

bool expect_write_holds(struct check *c, uint32_t msr, uint64_t value)
{
    return expect_write(c, msr, value) && expect_msr(c, msr, value);
}

bool expect_write_faults(struct check *c, uint32_t msr, uint64_t value)
{
    bool tracing = read_msr(c, IA32_RTIT_CTL) & RTIT_CTL_TRACE_EN;
    bool moves = tracing && (msr == IA32_RTIT_STATUS || msr == IA32_RTIT_OUTPUT_BASE ||
                             msr == IA32_RTIT_OUTPUT_MASK_PTRS);
    uint64_t before = read_msr(c, msr);

    if (!check_ok(c))
        return false;
    if (msr_try_write(msr, value) == FAULT_GP)
        return moves || expect_msr(c, msr, before);
    /* At once, because the accepted value may send a trace anywhere. */
    if (tracing || (msr == IA32_RTIT_CTL && value & RTIT_CTL_TRACE_EN))
        msr_try_write(IA32_RTIT_CTL, 0);
    return check_fail(c, "writing %s raises no #GP(0)", REGISTER_TEXT(msr, value));
}
