#include "tests/pt/msrs.h"

const struct trace_msr trace_msrs[TRACE_MSRS] = {
    {"CTL", IA32_RTIT_CTL, 0},
    {"STATUS", IA32_RTIT_STATUS, 0},
    {"OUTPUT_BASE", IA32_RTIT_OUTPUT_BASE, 0},
    {"OUTPUT_MASK_PTRS", IA32_RTIT_OUTPUT_MASK_PTRS, RTIT_MASK_RESET},
    {"CR3_MATCH", IA32_RTIT_CR3_MATCH, 0},
    {"ADDR0_A", IA32_RTIT_ADDR_A(0), 0},
    {"ADDR0_B", IA32_RTIT_ADDR_B(0), 0},
    {"ADDR1_A", IA32_RTIT_ADDR_A(1), 0},
    {"ADDR1_B", IA32_RTIT_ADDR_B(1), 0},
    {"ADDR2_A", IA32_RTIT_ADDR_A(2), 0},
    {"ADDR2_B", IA32_RTIT_ADDR_B(2), 0},
    {"ADDR3_A", IA32_RTIT_ADDR_A(3), 0},
    {"ADDR3_B", IA32_RTIT_ADDR_B(3), 0},
};

const struct ctl_flag ctl_flags[CTL_FLAGS] = {
    {"CYCEn", RTIT_CTL_CYC_EN, HAS_PSB_AND_CYC},
    {"OS", RTIT_CTL_OS, 0},
    {"User", RTIT_CTL_USER, 0},
    {"PwrEvtEn", RTIT_CTL_PWR_EVT_EN, HAS_POWER_EVENTS},
    {"FUPonPTW", RTIT_CTL_FUP_ON_PTW, HAS_PTWRITE},
    {"FabricEn", RTIT_CTL_FABRIC_EN, HAS_FABRIC},
    {"CR3Filter", RTIT_CTL_CR3_FILTER, HAS_CR3_FILTER},
    {"ToPA", RTIT_CTL_TOPA, HAS_TOPA},
    {"MTCEn", RTIT_CTL_MTC_EN, HAS_MTC},
    {"TSCEn", RTIT_CTL_TSC_EN, 0},
    {"DisRETC", RTIT_CTL_DIS_RETC, 0},
    {"PTWEn", RTIT_CTL_PTW_EN, HAS_PTWRITE},
    {"BranchEn", RTIT_CTL_BRANCH_EN, 0},
    {"EventEn", RTIT_CTL_EVENT_EN, HAS_EVENT_TRACE},
    {"DisTNT", RTIT_CTL_DIS_TNT, HAS_TNT_DISABLE},
    {"InjectPsbPmiOnEnable", RTIT_CTL_INJECT_ON_ENABLE, HAS_PRESERVATION},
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

static const char *name_of(uint32_t msr)
{
    size_t i = 0;

    while (i < TRACE_MSRS - 1 && trace_msrs[i].number != msr)
        i++;
    return trace_msrs[i].name;
}

uint64_t read_msr(struct check *c, uint32_t msr)
{
    uint64_t value = 0;

    if (msr_try_read(msr, &value) != NO_FAULT)
        check_fail(c, "reading %s faults", name_of(msr));
    return value;
}

bool expect_write(struct check *c, uint32_t msr, uint64_t value)
{
    if (msr_try_write(msr, value) != NO_FAULT)
        check_fail(c, "writing %#lx to %s faults", value, name_of(msr));
    return check_ok(c);
}

bool expect_msr(struct check *c, uint32_t msr, uint64_t expected)
{
    uint64_t value = read_msr(c, msr);

    return check_ok(c) && expect_hex(&c->test, value, expected, "%s", name_of(msr));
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
    trace_msrs_reset(); /* at once, because the accepted value may send a trace anywhere */
    return check_fail(c, "writing %#lx to %s raises no #GP(0)", value, name_of(msr));
}
