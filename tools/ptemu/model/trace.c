#include "tools/ptemu/model/trace.h"

#include <inttypes.h>
#include <limits.h>

#include "tools/ptemu/model/fault.h"
#include "tools/ptemu/model/log.h"
#include "tools/ptemu/model/output.h"
#include "tools/ptemu/model/packet.h"

/* Reading the TSC costs as much as several blocks do. */
enum { BLOCKS_PER_MTC_CHECK = 64 };

static uint64_t cr3_address_bits(const struct ptemu_place *place)
{
    return BITS(63, place->pae ? 5 : PAGE_BITS);
}

void ptemu_trace_set_place(struct ptemu_cpu *pt, const struct ptemu_place *place)
{
    bool cpl_selected = pt->flow.ctl & (place->cpl == 0 ? CTL_OS : CTL_USER);
    bool cr3_matches = !((place->cr3 ^ pt->msr.cr3_match) & cr3_address_bits(place));

    pt->flow.place = *place;
    pt->flow.ip_mask = BITS(place->bits - 1, 0);
    if (pt->trigger_en)
        pt->context_en = cpl_selected && (cr3_matches || !(pt->flow.ctl & CTL_CR3_FILTER));
}

void ptemu_trace_pip(struct ptemu_cpu *pt)
{
    if (pt->context_en && pt->flow.ctl & CTL_OS)
        ptemu_packet_pip(pt, pt->flow.place.cr3 & cr3_address_bits(&pt->flow.place));
}

static bool in_range(const struct ptemu_cpu *pt, uint64_t use, uint64_t ip)
{
    uint64_t traced = ptemu_traced_ip(pt, ip);

    for (size_t n = 0; n < ptemu_ranges(pt->core); n++)
        if (field(pt->flow.ctl, CTL_ADDR_CFG(n)) == use && traced >= pt->msr.addr[2 * n] &&
            traced <= pt->msr.addr[2 * n + 1])
            return true;
    return false;
}

static bool passes_filter(const struct ptemu_cpu *pt, uint64_t ip)
{
    return !(pt->flow.ctl & CTL_ADDR_FILTERS) || in_range(pt, ADDR_CFG_FILTER, ip);
}

/* What PacketEn is at `ip`, given TriggerEn. */
static bool would_trace(const struct ptemu_cpu *pt, uint64_t ip)
{
    return pt->context_en && pt->flow.ctl & CTL_BRANCH_EN && passes_filter(pt, ip) &&
           !in_range(pt, ADDR_CFG_STOP, ip);
}

static bool imitates(const struct ptemu_cpu *pt, enum ptemu_layout layout)
{
    return pt->encoder.layout == layout;
}

static void send_mode_and_ip(struct ptemu_cpu *pt, uint64_t ip, bool with_fup)
{
    bool measured = !imitates(pt, PTEMU_LAYOUT_PACKED);

    if ((measured || ptemu_has_slack(pt)) && pt->context_en && pt->flow.ctl & CTL_BRANCH_EN)
        ptemu_packet_mode_tsx(pt);
    if (!with_fup)
        return;
    ptemu_packet_mode_exec(pt, pt->flow.place.bits);
    ptemu_packet_ip(pt, PTEMU_FUP, ip);
    if (measured)
        ptemu_packet_forget(pt);
}

static void psb_plus(struct ptemu_cpu *pt, uint64_t ip, bool with_fup)
{
    pt->flow.calls = 0;
    ptemu_packet_psb(pt);
    if (imitates(pt, PTEMU_LAYOUT_SKYLAKE)) {
        send_mode_and_ip(pt, ip, with_fup);
        ptemu_trace_pip(pt);
        ptemu_packet_time(pt);
    } else {
        ptemu_packet_time(pt);
        ptemu_trace_pip(pt);
        send_mode_and_ip(pt, ip, with_fup);
    }
    ptemu_packet_psbend(pt);
}

bool ptemu_trace_gate(struct ptemu_cpu *pt, uint64_t ip, bool name_target)
{
    bool was_on = pt->packet_en, stop = pt->context_en && in_range(pt, ADDR_CFG_STOP, ip);

    if (!pt->trigger_en)
        return false;
    if (pt->context_en)
        pt->filter_en = passes_filter(pt, ip) && !stop;
    pt->packet_en = would_trace(pt, ip);
    if (was_on && !pt->packet_en) {
        if (pt->context_en && (name_target || stop))
            ptemu_packet_ip(pt, PTEMU_TIP_PGD, ip);
        else
            ptemu_packet_pgd_without_ip(pt);
    } else if (!was_on && pt->packet_en) {
        pt->flow.calls = 0;
        if (pt->encoder.psb_due)
            psb_plus(pt, ip, true);
        else if (!ptemu_has_slack(pt) || pt->encoder.mode_bits != pt->flow.place.bits)
            ptemu_packet_mode_exec(pt, pt->flow.place.bits);
        pt->encoder.psb_due = false;
        ptemu_packet_ip(pt, PTEMU_TIP_PGE, ip);
    }
    if (stop) {
        ptemu_packet_trace_stop(pt);
        ptemu_output_flush(pt);
        ptemu_output_halt(pt, STATUS_STOPPED);
    }
    return was_on && pt->packet_en;
}

static bool pending(const struct ptemu_cpu *pt, uint64_t status)
{
    return pt->msr.ctl & CTL_INJECT_PSB_PMI && pt->msr.status & status;
}

static void send_first_packets(struct ptemu_cpu *pt, uint64_t ip)
{
    bool psb = pt->msr.byte_count == 0 || !(ptemu_features(pt->core) & HAS_PSB_CYC) ||
               ptemu_output_wants_psb(pt) || pending(pt, STATUS_PEND_PSB) ||
               ptemu_slack_one_in(pt, 16);

    if (pending(pt, STATUS_PEND_PSB))
        pt->msr.status &= ~STATUS_PEND_PSB;
    if (!psb) {
        ptemu_packet_time(pt);
    } else if (imitates(pt, PTEMU_LAYOUT_BROADWELL)) {
        ptemu_packet_psb(pt);
        ptemu_packet_time(pt);
        ptemu_packet_psbend(pt);
        pt->encoder.psb_due = true;
    } else if (ptemu_slack_one_in(pt, 4)) { /* the order in the SDM's table */
        ptemu_trace_gate(pt, ip, true);
        psb_plus(pt, ip, pt->packet_en);
        return;
    } else if (imitates(pt, PTEMU_LAYOUT_SKYLAKE) && would_trace(pt, ip)) {
        pt->encoder.psb_due = true;
    } else if (ptemu_shows_erratum(pt, PTEMU_BDM70) && would_trace(pt, ip)) {
        psb_plus(pt, ip, true);
        ptemu_packet_forget(pt); /* decoders skip that MODE.Exec and FUP */
    } else {
        psb_plus(pt, ip, false);
    }
    ptemu_trace_gate(pt, ip, true);
}

static uint64_t mask_ptrs(const struct ptemu_cpu *pt)
{
    return (uint64_t)pt->msr.offset << 32 | pt->msr.mask_or_index;
}

void ptemu_trace_start(struct ptemu_cpu *pt, const struct ptemu_place *place)
{
    pt->msr.ctl |= CTL_TRACE_EN;
    ptemu_log(pt->machine,
              "enable cpu=%u tsc=0x%" PRIx64 " ctl=0x%" PRIx64 " base=0x%" PRIx64 " mask=0x%" PRIx64
              "%s",
              pt->index, ptemu_tsc(pt), pt->msr.ctl, pt->msr.output_base, mask_ptrs(pt),
              pt->firmware_owned ? " by=firmware" : "");
    pt->watching = true;
    pt->countdown = 1;
    pt->output.gap_due = false;
    pt->output.late_reads = 0;
    pt->trigger_en = !(pt->msr.status & (STATUS_ERROR | STATUS_STOPPED));
    pt->packet_en = false;
    pt->flow.ctl = ptemu_fault_obeyed_ctl(pt);
    pt->flow.simple_exits = pt->flow.ctl & CTL_ADDR_CFGS ? 0 : PTEMU_EXIT_JUMP + 1;
    pt->filter_en = !(pt->flow.ctl & CTL_ADDR_FILTERS);
    pt->flow.start = place->ip;
    pt->flow.block = (struct ptemu_block){.exit = PTEMU_EXIT_FALL};
    if (pending(pt, STATUS_PEND_TOPA_PMI))
        ptemu_output_pmi(pt);
    ptemu_packet_begin(pt);
    ptemu_output_begin(pt);
    ptemu_trace_set_place(pt, place);
    if (pt->trigger_en)
        send_first_packets(pt, place->ip);
    if (!ptemu_has_slack(pt))
        ptemu_output_drain(pt);
}

static void send_last_packets(struct ptemu_cpu *pt, uint64_t ip)
{
    if (pt->packet_en) {
        ptemu_packet_ip(pt, PTEMU_FUP, ip);
        ptemu_packet_pgd_without_ip(pt);
    }
    pt->packet_en = false;
}

static bool sends_mtc(const struct ptemu_cpu *pt)
{
    return pt->trigger_en && pt->msr.ctl & CTL_MTC_EN && !ptemu_has_fault(pt, PTEMU_BAD_TIMING);
}

void ptemu_trace_stop(struct ptemu_cpu *pt, uint64_t ip)
{
    if (sends_mtc(pt))
        ptemu_packet_mtc(pt);
    send_last_packets(pt, ip);
    if (ptemu_slack_one_in(pt, 2))
        ptemu_output_align(pt, sizeof(uint64_t));
    ptemu_output_flush(pt);
    ptemu_fault_stopping(pt);
    if (pt->output.pmi_skid)
        ptemu_output_pmi(pt);
    if (pt->msr.ctl & CTL_INJECT_PSB_PMI && ptemu_output_wants_psb(pt))
        pt->msr.status |= STATUS_PEND_PSB;
    pt->msr.ctl &= ~CTL_TRACE_EN;
    pt->trigger_en = false;
    pt->watching = pt->paused_by_smi;
    ptemu_log_writes(pt);
    ptemu_log(pt->machine, "disable cpu=%u base=0x%" PRIx64 " mask=0x%" PRIx64, pt->index,
              pt->msr.output_base, mask_ptrs(pt));
    ptemu_log_flush(pt->machine);
}

/* What a real trace has anywhere: an overflow, or the pause of an SMI. */
static void make_gap(struct ptemu_cpu *pt, uint64_t ip)
{
    pt->output.gap_due = false;
    if (!pt->packet_en)
        return;
    if (pt->machine->options.overflows && ptemu_random(pt, 2)) {
        pt->flow.calls = 0;
        ptemu_packet_overflow(pt);
        ptemu_packet_ip(pt, PTEMU_FUP, ip);
    } else {
        send_last_packets(pt, ip);
        ptemu_packet_forget(pt);
        ptemu_packet_time(pt);
        ptemu_trace_gate(pt, ip, true);
    }
}

__attribute__((noinline)) void ptemu_trace_poll(struct ptemu_cpu *pt, uint64_t ip)
{
    bool mtc = sends_mtc(pt);

    pt->countdown = mtc ? BLOCKS_PER_MTC_CHECK : UINT_MAX;
    if (mtc)
        ptemu_packet_mtc(pt);
    if (pt->trigger_en && ptemu_output_wants_psb(pt))
        psb_plus(pt, ip, pt->packet_en);
    if (pt->output.gap_due)
        make_gap(pt, ip);
    if (pt->output.pmi_skid) {
        pt->countdown = 1;
        if (--pt->output.pmi_skid == 0)
            ptemu_output_pmi(pt);
    }
}
