#include "tools/ptemu/model/packet.h"

#include <sys/param.h>

#include "tools/ptemu/model/fault.h"
#include "tools/ptemu/model/layout.h"

/* Headers of two bytes are in memory order: 02 is the low byte. */
enum {
    HEADER_MTC = 0x59,
    HEADER_CBR = 0x0302,
    HEADER_PTW_4 = 0x1202,
    HEADER_MODE_TSX = 0x2099,
    HEADER_PSBEND = 0x2302,
    HEADER_PTW_8 = 0x3202,
    HEADER_PIP = 0x4302,
    HEADER_TMA = 0x7302,
    HEADER_TRACE_STOP = 0x8302,
    HEADER_LONG_TNT = 0xa302,
    HEADER_OVF = 0xf302,
    PTW_FUP_FOLLOWS = 0x8000,
};

enum { IP_LOW_16 = 1, IP_LOW_32 = 2, IP_SIGN_EXTENDED = 3, IP_WHOLE = 6, IP_FORM_SHIFT = 5 };
enum { SHORT_TNT_RESULTS = 6, LONG_TNT_RESULTS = 47, NO_RESULTS = 1 };
enum { BATCHED_RESULTS = 5 * SHORT_TNT_RESULTS };
enum { CORE_BUS_RATIO = 24, MAX_MTC_BURST = 16, CYC_BITS = 5 + 7 * 7 };

static inline void pad(struct ptemu_cpu *pt)
{
    if (ptemu_slack_one_in(pt, 8))
        ptemu_output_put(pt, 0, 1 + ptemu_random(pt, 7));
}

/* A core cycle is a TSC tick. */
static void cyc(struct ptemu_cpu *pt)
{
    uint64_t setting = field(pt->msr.ctl, CTL_CYC_THRESH);
    uint64_t threshold =
        setting == 13 && ptemu_shows_erratum(pt, PTEMU_SKL069) ? 0 : BIT(setting) / 2;
    uint64_t now = ptemu_tsc(pt), cycles = now - pt->encoder.cyc_tsc;

    if (now < pt->encoder.cyc_tsc || cycles < threshold)
        return;
    pt->encoder.cyc_tsc = now;
    if (ptemu_has_fault(pt, PTEMU_BAD_TIMING))
        cycles = 0;

    uint64_t packet = (uint8_t)(cycles << 3 | 3), more = BIT(2);
    unsigned size = 1;

    for (uint64_t rest = field(cycles, BITS(CYC_BITS - 1, 5)); rest; rest >>= 7) {
        packet |= more | (rest & BITS(6, 0)) << (8 * size + 1);
        more = BIT(8 * size++);
    }
    ptemu_layout_packet(pt, packet, size);
}

/* Sends the PADs and the CYC that may precede a timed packet. */
static inline void lead_in(struct ptemu_cpu *pt)
{
    pad(pt);
    if (pt->msr.ctl & CTL_CYC_EN)
        cyc(pt);
}

static void begin_timed_packet(struct ptemu_cpu *pt)
{
    ptemu_packet_flush_tnt(pt);
    lead_in(pt);
}

static void begin_untimed_packet(struct ptemu_cpu *pt)
{
    ptemu_packet_flush_tnt(pt);
    pad(pt);
}

static uint64_t mtc_period(const struct ptemu_cpu *pt, uint64_t tsc)
{
    return tsc / PTEMU_TSC_PER_CRYSTAL >> field(pt->msr.ctl, CTL_MTC_FREQ);
}

static inline bool sends_long_tnts(const struct ptemu_cpu *pt)
{
    return pt->encoder.layout == PTEMU_LAYOUT_BROADWELL;
}

static inline void clear_results(struct ptemu_cpu *pt)
{
    pt->encoder.tnt = NO_RESULTS;
    pt->encoder.deferred = 0;
    /* Several packets' worth of results are gathered, for speed, unless CYC has to time each. */
    if (pt->msr.ctl & CTL_CYC_EN)
        pt->encoder.tnt_full = BIT(SHORT_TNT_RESULTS);
    else
        pt->encoder.tnt_full = BIT(sends_long_tnts(pt) ? LONG_TNT_RESULTS : BATCHED_RESULTS);
}

void ptemu_packet_begin(struct ptemu_cpu *pt)
{
    clear_results(pt);
    pt->encoder.plain_tnts = !sends_long_tnts(pt) && !(pt->msr.ctl & (CTL_CYC_EN | CTL_DIS_TNT)) &&
                             !ptemu_has_slack(pt) && !ptemu_has_fault(pt, PTEMU_DROP_PACKETS);
    pt->encoder.psb_due = false;
    pt->encoder.mode_bits = 0;
    pt->encoder.cyc_tsc = ptemu_tsc(pt);
    pt->encoder.mtc_period = mtc_period(pt, pt->encoder.cyc_tsc);
}

static inline void put_tnt(struct ptemu_cpu *pt, uint64_t results, unsigned count)
{
    uint64_t payload = BIT(count) | (results & (BIT(count) - 1));

    if (pt->msr.ctl & CTL_DIS_TNT || ptemu_fault_drops_packet(pt))
        return;
    lead_in(pt);
    if (count <= SHORT_TNT_RESULTS)
        ptemu_layout_packet(pt, payload << 1, 1);
    else
        ptemu_layout_packet(pt, payload << 16 | HEADER_LONG_TNT, 8);
}

static void put_ip(struct ptemu_cpu *pt, enum ptemu_ip_packet type, uint64_t ip)
{
    static const uint8_t sizes[] = {[IP_LOW_16] = 2, [IP_LOW_32] = 4, [IP_SIGN_EXTENDED] = 6};
    uint64_t changed = ip ^ pt->encoder.last_ip;
    unsigned form = changed >> 16 ? IP_LOW_32 : IP_LOW_16;
    /* In the real traces these two are never compressed. */
    bool in_full =
        (type == PTEMU_FUP || type == PTEMU_TIP_PGE) && pt->encoder.layout != PTEMU_LAYOUT_PACKED;

    if (changed >> 32 || in_full || ptemu_slack_one_in(pt, 8))
        form = (ip + BIT(47)) >> 48 ? IP_WHOLE : IP_SIGN_EXTENDED;
    pt->encoder.last_ip = ip;
    if (form == IP_WHOLE)
        ptemu_layout_long_packet(pt, form << IP_FORM_SHIFT | type, 1, ip);
    else
        ptemu_layout_packet(pt, ip << 8 | form << IP_FORM_SHIFT | type, 1 + sizes[form]);
}

static void send_deferred_tips(struct ptemu_cpu *pt)
{
    for (unsigned i = 0; i < pt->encoder.deferred; i++)
        if (!ptemu_fault_drops_packet(pt))
            put_ip(pt, PTEMU_TIP, pt->encoder.deferred_ips[i]);
}

/*
 * All the packets at once, with no loop whose length the host could mispredict. A packet of one
 * byte needs no PAD.
 */
static inline void put_plain_tnts(struct ptemu_cpu *pt, uint64_t results)
{
    unsigned count = 63 - __builtin_clzll(results);
    unsigned whole = count / SHORT_TNT_RESULTS, rest = count % SHORT_TNT_RESULTS;
    uint64_t first_on_top = results << 1 << (63 - count), packets = 0;

#pragma GCC unroll 8
    for (unsigned i = 0; i < BATCHED_RESULTS / SHORT_TNT_RESULTS; i++)
        packets |= (first_on_top << SHORT_TNT_RESULTS * i >> (64 - SHORT_TNT_RESULTS) << 1 | BIT(7))
                   << 8 * i;
    packets &= BIT(8 * whole) - 1;
    packets |= (BIT(rest) | (results & (BIT(rest) - 1))) << 1 << 8 * whole;
    ptemu_output_put(pt, packets, whole + (rest != 0));
    pt->encoder.tnt = NO_RESULTS;
}

static void put_tnts(struct ptemu_cpu *pt, uint64_t results)
{
    for (unsigned left = 63 - __builtin_clzll(results); left;) {
        bool is_long = sends_long_tnts(pt) || ptemu_slack_one_in(pt, 16);
        unsigned count = MIN(left, is_long ? LONG_TNT_RESULTS : SHORT_TNT_RESULTS);

        left -= count;
        put_tnt(pt, results >> left, count);
    }
    send_deferred_tips(pt);
    clear_results(pt);
}

void ptemu_packet_flush_tnt(struct ptemu_cpu *pt)
{
    if (pt->encoder.plain_tnts)
        put_plain_tnts(pt, pt->encoder.tnt);
    else
        put_tnts(pt, pt->encoder.tnt);
}

void ptemu_packet_ip(struct ptemu_cpu *pt, enum ptemu_ip_packet type, uint64_t ip)
{
    if (type == PTEMU_FUP)
        begin_untimed_packet(pt);
    else
        begin_timed_packet(pt);
    if (ptemu_has_fault(pt, PTEMU_WRONG_IP) && (type == PTEMU_FUP || type == PTEMU_TIP_PGE))
        ip++;
    if (type != PTEMU_TIP || !ptemu_fault_drops_packet(pt))
        put_ip(pt, type, ptemu_traced_ip(pt, ip));
}

/* The results before and after a deferred TIP have to share one TNT packet. */
void ptemu_packet_branch_target(struct ptemu_cpu *pt, uint64_t ip)
{
    struct ptemu_encoder *encoder = &pt->encoder;
    bool holds_back =
        sends_long_tnts(pt) || (ptemu_slack_one_in(pt, 2) && encoder->tnt < BIT(SHORT_TNT_RESULTS));

    if (holds_back && !(pt->msr.ctl & CTL_CYC_EN) && encoder->tnt != NO_RESULTS &&
        encoder->deferred < PTEMU_MAX_DEFERRED) {
        encoder->deferred_ips[encoder->deferred++] = ptemu_traced_ip(pt, ip);
        if (!sends_long_tnts(pt))
            encoder->tnt_full = BIT(SHORT_TNT_RESULTS);
    } else {
        ptemu_packet_ip(pt, PTEMU_TIP, ip);
    }
}

void ptemu_packet_pgd_without_ip(struct ptemu_cpu *pt)
{
    begin_timed_packet(pt);
    ptemu_layout_packet(pt, PTEMU_TIP_PGD, 1);
}

void ptemu_packet_forget(struct ptemu_cpu *pt)
{
    pt->encoder.last_ip = BIT(63); /* not canonical, so no IP compresses against it */
    pt->encoder.mode_bits = 0;
}

void ptemu_packet_overflow(struct ptemu_cpu *pt)
{
    clear_results(pt);
    ptemu_packet_forget(pt); /* decoders disagree on the last IP after one */
    ptemu_layout_packet(pt, HEADER_OVF, 2);
}

void ptemu_packet_psb(struct ptemu_cpu *pt)
{
    ptemu_packet_flush_tnt(pt);
    ptemu_output_drain(pt);
    pt->msr.byte_count = 0;
    pt->encoder.last_ip = 0;
    pt->encoder.mode_bits = 0;
    ptemu_layout_long_packet(pt, PTEMU_PSB_HALF, 8, PTEMU_PSB_HALF);
}

void ptemu_packet_psbend(struct ptemu_cpu *pt)
{
    begin_untimed_packet(pt);
    ptemu_layout_packet(pt, HEADER_PSBEND, 2);
}

void ptemu_packet_mode_exec(struct ptemu_cpu *pt, unsigned bits)
{
    unsigned long_code = bits == 64, default_32 = bits == 32;

    begin_timed_packet(pt);
    ptemu_layout_packet(pt, (default_32 << 1 | long_code) << 8 | PTEMU_MODE_HEADER, 2);
    pt->encoder.mode_bits = bits;
}

void ptemu_packet_mode_tsx(struct ptemu_cpu *pt)
{
    begin_timed_packet(pt);
    ptemu_layout_packet(pt, HEADER_MODE_TSX, 2);
}

void ptemu_packet_pip(struct ptemu_cpu *pt, uint64_t cr3)
{
    if (ptemu_has_fault(pt, PTEMU_WRONG_IP))
        cr3 += PAGE_BYTES;
    begin_timed_packet(pt);
    ptemu_layout_packet(pt, cr3 >> 5 << 17 | HEADER_PIP, 8);
}

void ptemu_packet_ptw(struct ptemu_cpu *pt, uint64_t value, unsigned size, bool fup_follows)
{
    unsigned fup = fup_follows ? PTW_FUP_FOLLOWS : 0;

    if (ptemu_has_fault(pt, PTEMU_WRONG_IP))
        value = ~value;
    begin_timed_packet(pt);
    if (size == sizeof(uint64_t))
        ptemu_layout_long_packet(pt, HEADER_PTW_8 | fup, 2, value);
    else
        ptemu_layout_packet(pt, value << 16 | HEADER_PTW_4 | fup, 2 + size);
}

void ptemu_packet_trace_stop(struct ptemu_cpu *pt)
{
    begin_untimed_packet(pt);
    ptemu_layout_packet(pt, HEADER_TRACE_STOP, 2);
}

static void bad_time(struct ptemu_cpu *pt)
{
    begin_timed_packet(pt);
    ptemu_layout_packet(pt, (ptemu_tsc(pt) + BIT(40)) << 8 | PTEMU_TSC_HEADER, 8);
    ptemu_layout_packet(pt, HEADER_CBR, 4);
}

void ptemu_packet_time(struct ptemu_cpu *pt)
{
    if (ptemu_has_fault(pt, PTEMU_BAD_TIMING)) {
        bad_time(pt);
        return;
    }
    if (pt->msr.ctl & CTL_TSC_EN) {
        begin_timed_packet(pt);

        uint64_t tsc = ptemu_tsc(pt);
        uint64_t crystal = (uint16_t)(tsc / PTEMU_TSC_PER_CRYSTAL);
        uint64_t fast_counter = tsc % PTEMU_TSC_PER_CRYSTAL;

        ptemu_layout_packet(pt, tsc << 8 | PTEMU_TSC_HEADER, 8);
        if (pt->msr.ctl & CTL_MTC_EN)
            ptemu_layout_packet(pt, fast_counter << 40 | crystal << 16 | HEADER_TMA, 7);
        pt->encoder.cyc_tsc = tsc;
        pt->encoder.mtc_period = mtc_period(pt, tsc);
    }
    begin_timed_packet(pt);
    ptemu_layout_packet(pt, CORE_BUS_RATIO << 16 | HEADER_CBR, 4);
}

/*
 * The TSC runs on while the guest halts or the simulator is busy. Sending every MTC for that time
 * would flood the buffer, so a long gap ends like a sleep state, in which MTC stops.
 */
void ptemu_packet_mtc(struct ptemu_cpu *pt)
{
    uint64_t now = mtc_period(pt, ptemu_tsc(pt));

    for (unsigned sent = 0; sent < MAX_MTC_BURST && pt->encoder.mtc_period < now; sent++) {
        lead_in(pt);
        ptemu_layout_packet(pt, ++pt->encoder.mtc_period << 8 | HEADER_MTC, 2);
    }
    if (pt->encoder.mtc_period != now) {
        pt->encoder.mtc_period = now;
        ptemu_packet_time(pt);
    }
}
