#include "tools/ptemu/model/msr.h"

#include "tools/ptemu/model/counter.h"
#include "tools/ptemu/model/fault.h"
#include "tools/ptemu/model/idle.h"
#include "tools/ptemu/model/output.h"
#include "tools/ptemu/model/trace.h"

bool ptemu_msr_concerns(const struct ptemu_cpu *pt, uint32_t msr)
{
    return ptemu_msr_index(msr) >= 0 || ptemu_counter_concerns(pt, msr) ||
           ptemu_idle_concerns(pt, msr);
}

static const struct ptemu_msr_bits *bits_of(const struct ptemu_cpu *pt, uint32_t msr)
{
    return &pt->core->msrs[ptemu_msr_index(msr)];
}

/* A value with its ignored bits as the CPU fixes them. */
static uint64_t as_kept(const struct ptemu_cpu *pt, uint32_t msr, uint64_t value)
{
    const struct ptemu_msr_bits *bits = bits_of(pt, msr);

    return (value & ~bits->ignored) | (bits->reset & bits->ignored);
}

/* The same, less the bits that software could not write back. */
static uint64_t as_writable(const struct ptemu_cpu *pt, uint32_t msr, uint64_t value)
{
    return as_kept(pt, msr, value & ~bits_of(pt, msr)->faults);
}

static uint64_t read_status(const struct ptemu_cpu *pt)
{
    uint64_t count = (uint64_t)pt->msr.byte_count << 32 & STATUS_BYTE_COUNT;
    uint64_t status = as_writable(pt, MSR_RTIT_STATUS, pt->msr.status | count);

    if (pt->trigger_en)
        status |= STATUS_TRIGGER_EN;
    /* These two are defined only under TriggerEn. With slack they keep their last values. */
    if (pt->trigger_en || ptemu_has_slack(pt))
        status |= (pt->context_en ? STATUS_CONTEXT_EN : 0) | (pt->filter_en ? STATUS_FILTER_EN : 0);
    return status;
}

static uint64_t load(const struct ptemu_cpu *pt, uint32_t msr)
{
    switch (msr) {
    case MSR_RTIT_OUTPUT_BASE:
        return pt->msr.output_base;
    case MSR_RTIT_OUTPUT_MASK_PTRS:
        return as_writable(pt, msr, (uint64_t)pt->msr.offset << 32 | pt->msr.mask_or_index);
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

static void store(struct ptemu_cpu *pt, uint32_t msr, uint64_t value)
{
    switch (msr) {
    case MSR_RTIT_OUTPUT_BASE:
        pt->msr.output_base = value;
        break;
    case MSR_RTIT_OUTPUT_MASK_PTRS:
        pt->msr.mask_or_index = value | MASK_PTRS_ONES;
        pt->msr.offset = value >> 32;
        break;
    case MSR_RTIT_CTL:
        pt->msr.ctl = value;
        break;
    case MSR_RTIT_STATUS:
        pt->msr.status = value & ~(STATUS_LIVE | STATUS_BYTE_COUNT);
        pt->msr.byte_count = field(value, STATUS_BYTE_COUNT);
        break;
    case MSR_RTIT_CR3_MATCH:
        pt->msr.cr3_match = value;
        break;
    default:
        pt->msr.addr[msr - MSR_RTIT_ADDR0_A] = value;
    }
}

void ptemu_msr_conform(struct ptemu_cpu *pt)
{
    for (int i = 0; i < PTEMU_TRACE_MSRS; i++) {
        uint32_t msr = ptemu_trace_msrs[i];

        store(pt, msr, as_writable(pt, msr, load(pt, msr)));
    }
}

bool ptemu_msr_read(struct ptemu_cpu *pt, uint32_t msr, uint64_t *value)
{
    *value = 0;
    if (pt->trigger_en && !ptemu_has_slack(pt))
        ptemu_output_drain(pt);
    if (ptemu_msr_index(msr) < 0) {
        *value =
            ptemu_idle_concerns(pt, msr) ? ptemu_idle_read(pt, msr) : ptemu_counter_read(pt, msr);
        return true;
    }
    if (!bits_of(pt, msr)->exists)
        return ptemu_has_fault(pt, PTEMU_NO_GP);
    ptemu_fault_reading(pt);
    *value = load(pt, msr) & ~ptemu_fault_unreadable_bits(pt, msr);
    return true;
}

static bool write_is_legal(const struct ptemu_cpu *pt, uint32_t msr, uint64_t value)
{
    uint64_t ctl = as_kept(pt, MSR_RTIT_CTL, value);

    if (!bits_of(pt, msr)->exists || ptemu_core_rejects(pt->core, msr, value))
        return false;
    if (msr != MSR_RTIT_CTL)
        return !(pt->msr.ctl & CTL_TRACE_EN);
    if (!(ctl & CTL_TRACE_EN))
        return true;
    if (pt->msr.ctl & CTL_TRACE_EN)
        return ctl == pt->msr.ctl;
    if (pt->machine->options.profile->errata & PTEMU_BDM106 && !(value & CTL_BRANCH_EN))
        return false;
    return ctl & CTL_TOPA || ptemu_outputs(pt->core) & HAS_SINGLE_RANGE;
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
    if (ptemu_msr_index(msr) < 0)
        return (ptemu_counter_concerns(pt, msr) && ptemu_counter_write(pt, msr, value)) ||
               ptemu_has_fault(pt, PTEMU_NO_GP);
    value &= ~ptemu_fault_unwritable_bits(pt, msr);
    if (!write_is_legal(pt, msr, value))
        return ptemu_has_fault(pt, PTEMU_NO_GP);
    value = as_kept(pt, msr, value);
    if (msr == MSR_RTIT_OUTPUT_BASE && broken_since_wake(pt, PTEMU_IGNORE_BASE_WRITE))
        value = pt->msr.output_base;
    if (msr == MSR_RTIT_OUTPUT_MASK_PTRS && broken_since_wake(pt, PTEMU_STALE_OFFSET))
        value = (uint64_t)pt->msr.offset << 32 | (uint32_t)value;
    if (msr == MSR_RTIT_CTL)
        write_ctl(pt, value, next_ip);
    else
        store(pt, msr, value);
    if (msr == MSR_RTIT_OUTPUT_BASE || msr == MSR_RTIT_OUTPUT_MASK_PTRS)
        pt->output.late_reads = 0;
    if (msr == MSR_RTIT_OUTPUT_BASE)
        ptemu_fault_share_base(pt);
    return true;
}
