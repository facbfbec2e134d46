#include "tools/ptemu/model/msr.h"

#include "tools/ptemu/model/fault.h"
#include "tools/ptemu/model/output.h"
#include "tools/ptemu/model/trace.h"

static bool is_address_msr(uint32_t msr)
{
    return msr >= MSR_RTIT_ADDR0_A && msr <= MSR_RTIT_ADDR3_B;
}

static bool is_performance_msr(uint32_t msr)
{
    return msr == MSR_PERF_GLOBAL_STATUS || msr == MSR_PERF_GLOBAL_STATUS_RESET;
}

bool ptemu_msr_concerns(uint32_t msr)
{
    return msr == MSR_RTIT_OUTPUT_BASE || msr == MSR_RTIT_OUTPUT_MASK_PTRS ||
           (msr >= MSR_RTIT_CTL && msr <= MSR_RTIT_CR3_MATCH) || is_address_msr(msr) ||
           is_performance_msr(msr);
}

/* Every profile has the CR3 filter and an output scheme, so only ranges can be missing. */
static bool exists(const struct ptemu_core *core, uint32_t msr)
{
    return !is_address_msr(msr) || (msr - MSR_RTIT_ADDR0_A) / 2 < core->ranges;
}

static uint64_t read_status(const struct ptemu_cpu *pt)
{
    uint64_t status = pt->msr.status;

    if (pt->trigger_en)
        status |= STATUS_TRIGGER_EN;
    /* These two are defined only under TriggerEn. With slack they keep their last values. */
    if (pt->trigger_en || ptemu_has_slack(pt))
        status |= (pt->context_en ? STATUS_CONTEXT_EN : 0) | (pt->filter_en ? STATUS_FILTER_EN : 0);
    if (pt->core->features & HAS_PSB_CYC)
        status |= (uint64_t)pt->msr.byte_count << 32 & STATUS_BYTE_COUNT;
    return status;
}

static uint64_t load(const struct ptemu_cpu *pt, uint32_t msr)
{
    switch (msr) {
    case MSR_PERF_GLOBAL_STATUS:
        return pt->msr.global_status;
    case MSR_PERF_GLOBAL_STATUS_RESET:
        return 0;
    case MSR_RTIT_OUTPUT_BASE:
        return pt->msr.output_base;
    case MSR_RTIT_OUTPUT_MASK_PTRS:
        return (uint64_t)pt->msr.offset << 32 | pt->msr.mask_or_index;
    case MSR_RTIT_CTL:
        return pt->msr.ctl;
    case MSR_RTIT_STATUS:
        return read_status(pt);
    case MSR_RTIT_CR3_MATCH:
        return pt->msr.cr3_match;
    default:
        return pt->msr.addr[msr - MSR_RTIT_ADDR0_A];
    }
}

bool ptemu_msr_read(struct ptemu_cpu *pt, uint32_t msr, uint64_t *value)
{
    *value = 0;
    if (!exists(pt->core, msr))
        return ptemu_has_fault(pt, PTEMU_NO_GP);
    if (pt->trigger_en && !ptemu_has_slack(pt))
        ptemu_output_drain(pt);
    if (!is_performance_msr(msr))
        ptemu_fault_reading(pt);
    *value = load(pt, msr) & ~ptemu_fault_unreadable_bits(pt, msr);
    return true;
}

static uint64_t ctl_bits(const struct ptemu_core *core)
{
    uint64_t bits = CTL_TRACE_EN | CTL_OS | CTL_USER | CTL_TSC_EN | CTL_DIS_RETC | CTL_BRANCH_EN;

    if (core->features & HAS_CR3_FILTER)
        bits |= CTL_CR3_FILTER;
    if (core->features & HAS_PSB_CYC)
        bits |= CTL_CYC_EN | CTL_CYC_THRESH | CTL_PSB_FREQ;
    if (core->features & HAS_MTC)
        bits |= CTL_MTC_EN | CTL_MTC_FREQ;
    if (core->features & HAS_PTWRITE)
        bits |= CTL_PTW_EN | CTL_FUP_ON_PTW;
    if (core->features & HAS_PRESERVATION)
        bits |= CTL_INJECT_PSB_PMI;
    if (core->outputs & HAS_TOPA)
        bits |= CTL_TOPA;
    for (unsigned n = 0; n < core->ranges; n++)
        bits |= CTL_ADDR_CFG(n);
    return bits;
}

static bool listed(uint64_t ctl, uint64_t mask, uint16_t bitmap)
{
    return !(ctl & mask) || bitmap & BIT(field(ctl, mask));
}

static bool ctl_is_legal(const struct ptemu_cpu *pt, uint64_t ctl)
{
    const struct ptemu_core *core = pt->core;

    if (ctl & ~ctl_bits(core) || !listed(ctl, CTL_MTC_FREQ, core->mtc_freqs) ||
        !listed(ctl, CTL_CYC_THRESH, core->cyc_threshs) ||
        !listed(ctl, CTL_PSB_FREQ, core->psb_freqs))
        return false;
    for (unsigned n = 0; n < core->ranges; n++)
        if (field(ctl, CTL_ADDR_CFG(n)) > ADDR_CFG_STOP)
            return false;
    if (!(ctl & CTL_TRACE_EN))
        return true;
    if (pt->msr.ctl & CTL_TRACE_EN)
        return ctl == pt->msr.ctl;
    if (pt->machine->options.profile->errata & PTEMU_BDM106 && !(ctl & CTL_BRANCH_EN))
        return false;
    return ctl & CTL_TOPA || core->outputs & HAS_SINGLE_RANGE;
}

static uint64_t sticky_status_bits(const struct ptemu_core *core)
{
    return STATUS_ERROR | STATUS_STOPPED |
           (core->features & HAS_PRESERVATION ? STATUS_PEND_PSB | STATUS_PEND_TOPA_PMI : 0);
}

static bool status_is_legal(const struct ptemu_core *core, uint64_t status)
{
    uint64_t ignored = STATUS_FILTER_EN | STATUS_CONTEXT_EN | STATUS_TRIGGER_EN;
    uint64_t count = core->features & HAS_PSB_CYC ? STATUS_BYTE_COUNT : 0;

    return !(status & ~(ignored | count | sticky_status_bits(core)));
}

static bool write_is_legal(const struct ptemu_cpu *pt, uint32_t msr, uint64_t value)
{
    if (is_performance_msr(msr))
        return msr == MSR_PERF_GLOBAL_STATUS_RESET;
    if (msr == MSR_RTIT_CTL)
        return ctl_is_legal(pt, value);
    if (!exists(pt->core, msr) || pt->msr.ctl & CTL_TRACE_EN)
        return false;
    switch (msr) {
    case MSR_RTIT_OUTPUT_BASE:
        return !(value & ~BITS(pt->machine->address_bits - 1, 7));
    case MSR_RTIT_OUTPUT_MASK_PTRS:
        return true;
    case MSR_RTIT_STATUS:
        return status_is_legal(pt->core, value);
    case MSR_RTIT_CR3_MATCH:
        return !(value & BITS(ptemu_shows_erratum(pt, PTEMU_SKL141) ? 11 : 4, 0));
    default: /* canonical */
        return (value + BIT(47)) >> 48 == 0;
    }
}

static void write_ctl(struct ptemu_cpu *pt, uint64_t value, uint64_t next_ip)
{
    struct ptemu_place place = pt->machine->host->place(pt);
    uint64_t before = pt->msr.ctl;

    if (before & ~value & CTL_TRACE_EN)
        ptemu_trace_stop(pt, place.ip);
    pt->msr.ctl = value;
    if (~before & value & CTL_TRACE_EN) {
        place.ip = next_ip;
        pt->firmware_owned = false;
        ptemu_trace_start(pt, &place);
    }
}

static bool broken_since_wake(const struct ptemu_cpu *pt, enum ptemu_fault fault)
{
    return pt->machine->wakes && ptemu_has_fault(pt, fault);
}

bool ptemu_msr_write(struct ptemu_cpu *pt, uint32_t msr, uint64_t value, uint64_t next_ip)
{
    value &= ~ptemu_fault_unwritable_bits(pt, msr);
    if (!write_is_legal(pt, msr, value))
        return ptemu_has_fault(pt, PTEMU_NO_GP);
    if (msr == MSR_RTIT_OUTPUT_BASE || msr == MSR_RTIT_OUTPUT_MASK_PTRS)
        pt->output.late_reads = 0;
    switch (msr) {
    case MSR_PERF_GLOBAL_STATUS_RESET:
        pt->msr.global_status &= ~value;
        break;
    case MSR_RTIT_OUTPUT_BASE:
        if (!broken_since_wake(pt, PTEMU_IGNORE_BASE_WRITE))
            pt->msr.output_base = value;
        ptemu_fault_share_base(pt);
        break;
    case MSR_RTIT_OUTPUT_MASK_PTRS:
        pt->msr.mask_or_index = value | MASK_PTRS_ONES;
        if (!broken_since_wake(pt, PTEMU_STALE_OFFSET))
            pt->msr.offset = value >> 32;
        break;
    case MSR_RTIT_CTL:
        write_ctl(pt, value, next_ip);
        break;
    case MSR_RTIT_STATUS:
        pt->msr.status = value & sticky_status_bits(pt->core);
        pt->msr.byte_count = field(value, STATUS_BYTE_COUNT);
        break;
    case MSR_RTIT_CR3_MATCH:
        pt->msr.cr3_match = value;
        break;
    default:
        pt->msr.addr[msr - MSR_RTIT_ADDR0_A] = value;
    }
    return true;
}
