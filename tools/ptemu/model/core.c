#include "tools/ptemu/model/core.h"

#include <stddef.h>

const uint32_t ptemu_trace_msrs[PTEMU_TRACE_MSRS] = {
    MSR_RTIT_CTL,         MSR_RTIT_STATUS,      MSR_RTIT_OUTPUT_BASE, MSR_RTIT_OUTPUT_MASK_PTRS,
    MSR_RTIT_CR3_MATCH,   MSR_RTIT_ADDR0_A,     MSR_RTIT_ADDR0_A + 1, MSR_RTIT_ADDR0_A + 2,
    MSR_RTIT_ADDR0_A + 3, MSR_RTIT_ADDR0_A + 4, MSR_RTIT_ADDR0_A + 5, MSR_RTIT_ADDR0_A + 6,
    MSR_RTIT_ADDR3_B,
};

int ptemu_msr_index(uint32_t msr)
{
    for (int i = 0; i < PTEMU_TRACE_MSRS; i++)
        if (ptemu_trace_msrs[i] == msr)
            return i;
    return -1;
}

/* The fields of RTIT_CTL that hold a number. */
static const uint64_t ctl_fields[] = {CTL_MTC_FREQ,    CTL_CYC_THRESH,  CTL_PSB_FREQ,
                                      CTL_ADDR_CFG(0), CTL_ADDR_CFG(1), CTL_ADDR_CFG(2),
                                      CTL_ADDR_CFG(3)};

/* Whether CPUID allows the number that `ctl` has in one of those fields. */
static bool is_listed(const struct ptemu_core *core, uint64_t ctl, uint64_t mask)
{
    uint64_t number = field(ctl, mask);

    if (mask == CTL_MTC_FREQ)
        return core->pt[1].eax & BIT(16 + number);
    if (mask == CTL_CYC_THRESH)
        return core->pt[1].ebx & BIT(number);
    if (mask == CTL_PSB_FREQ)
        return core->pt[1].ebx & BIT(16 + number);
    return number <= ADDR_CFG_STOP && mask < CTL_ADDR_CFG(ptemu_ranges(core));
}

static uint64_t ctl_bits(const struct ptemu_core *core)
{
    static const uint64_t by_feature[][2] = {
        {HAS_CR3_FILTER, CTL_CR3_FILTER},
        {HAS_PSB_CYC, CTL_CYC_EN},
        {HAS_MTC, CTL_MTC_EN},
        {HAS_PTWRITE, CTL_PTW_EN | CTL_FUP_ON_PTW},
        {HAS_PRESERVATION, CTL_INJECT_PSB_PMI},
        {HAS_TNT_DISABLE, CTL_DIS_TNT},
    };
    uint64_t bits =
        CTL_TRACE_EN | CTL_OS | CTL_USER | CTL_TOPA | CTL_TSC_EN | CTL_DIS_RETC | CTL_BRANCH_EN;

    for (size_t i = 0; i < COUNT_OF(by_feature); i++)
        if (ptemu_features(core) & by_feature[i][0])
            bits |= by_feature[i][1];
    for (size_t i = 0; i < COUNT_OF(ctl_fields); i++)
        for (unsigned bit = 0; bit < 64; bit++)
            if (ctl_fields[i] & BIT(bit) && is_listed(core, BIT(bit), ctl_fields[i]))
                bits |= BIT(bit);
    return bits;
}

static uint64_t status_bits(const struct ptemu_core *core)
{
    return STATUS_LIVE | STATUS_ERROR | STATUS_STOPPED |
           (ptemu_features(core) & HAS_PRESERVATION ? STATUS_PEND_PSB | STATUS_PEND_TOPA_PMI : 0) |
           (ptemu_features(core) & HAS_PSB_CYC ? STATUS_BYTE_COUNT : 0);
}

/* Every profile has the CR3 filter and ToPA, so only address ranges can be missing. */
static struct ptemu_msr_bits derive(const struct ptemu_core *core, uint32_t msr)
{
    struct ptemu_msr_bits bits = {.exists = true};

    switch (msr) {
    case MSR_RTIT_CTL:
        bits.faults = ~ctl_bits(core);
        break;
    case MSR_RTIT_STATUS:
        bits.ignored = STATUS_LIVE;
        bits.faults = ~status_bits(core);
        break;
    case MSR_RTIT_OUTPUT_BASE:
        bits.faults = ~BITS(ptemu_physical_bits(core) - 1, 7);
        break;
    case MSR_RTIT_OUTPUT_MASK_PTRS:
        bits.reset = bits.ignored = MASK_PTRS_ONES;
        break;
    case MSR_RTIT_CR3_MATCH:
        bits.faults = BITS(4, 0);
        break;
    default:
        bits.exists = (msr - MSR_RTIT_ADDR0_A) / 2 < ptemu_ranges(core);
        bits.faults = BITS(63, ptemu_linear_bits(core) - 1);
    }
    return bits;
}

void ptemu_core_derive_msrs(struct ptemu_core *core)
{
    for (int i = 0; i < PTEMU_TRACE_MSRS; i++)
        core->msrs[i] = derive(core, ptemu_trace_msrs[i]);
}

/* Some bits fault alone but not together: those of a number in CTL, and the sign of an address. */
bool ptemu_core_rejects(const struct ptemu_core *core, uint32_t msr, uint64_t value)
{
    const struct ptemu_msr_bits *bits = &core->msrs[ptemu_msr_index(msr)];
    uint64_t flipped = value ^ bits->reset, sign = bits->faults & BITS(63, 47);

    if (msr >= MSR_RTIT_ADDR0_A && (flipped & sign) == sign)
        flipped &= ~sign;
    for (size_t i = 0; msr == MSR_RTIT_CTL && i < COUNT_OF(ctl_fields); i++) {
        if (__builtin_popcountll(flipped & ctl_fields[i]) < 2)
            continue;
        if (!is_listed(core, value, ctl_fields[i]))
            return true;
        flipped &= ~ctl_fields[i];
    }
    return flipped & bits->faults;
}

uint64_t ptemu_core_offset_step(const struct ptemu_core *core)
{
    uint64_t ignored = core->msrs[ptemu_msr_index(MSR_RTIT_OUTPUT_MASK_PTRS)].ignored >> 32;

    return BIT(__builtin_ctzll(~ignored));
}

/* PacketByteCnt ignores the same bits, as it does on a Skylake. */
void ptemu_core_set_offset_step(struct ptemu_core *core, unsigned step)
{
    static const uint32_t counting[] = {MSR_RTIT_OUTPUT_MASK_PTRS, MSR_RTIT_STATUS};

    for (size_t i = 0; i < COUNT_OF(counting); i++) {
        struct ptemu_msr_bits *bits = &core->msrs[ptemu_msr_index(counting[i])];

        bits->ignored = (uint32_t)bits->ignored | ((uint64_t)(step - 1) << 32 & ~bits->faults);
    }
}
