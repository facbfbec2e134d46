#include "tools/ptemu/model/flow.h"

#include "tools/ptemu/model/packet.h"
#include "tools/ptemu/model/trace.h"

#define RARE __attribute__((noinline, cold))

static struct ptemu_place current_place(const struct ptemu_cpu *pt)
{
    return pt->machine->host->place(pt);
}

/* Makes the current block one of `size` bytes at `ip` that holds no branch. */
static void rest_at(struct ptemu_cpu *pt, uint64_t ip, unsigned size)
{
    pt->flow.start = ip;
    pt->flow.block = (struct ptemu_block){.exit = PTEMU_EXIT_FALL, .size = size};
}

static bool check_ranges(struct ptemu_cpu *pt, uint64_t ip)
{
    bool direct = pt->flow.block.exit == PTEMU_EXIT_JUMP || pt->flow.block.exit == PTEMU_EXIT_CALL;
    bool skl014 =
        ptemu_shows_erratum(pt, PTEMU_SKL014) || ptemu_has_fault(pt, PTEMU_SKL014_ANYWHERE);

    return ptemu_trace_gate(pt, ip, !(direct && skl014));
}

/* Whether a taken near branch needs its usual packet. Only address ranges can make it differ. */
static inline bool passes_ranges(struct ptemu_cpu *pt, uint64_t ip)
{
    return pt->flow.ctl & CTL_ADDR_CFGS ? check_ranges(pt, ip) : pt->packet_en;
}

static inline void conditional(struct ptemu_cpu *pt, uint64_t ip, bool taken)
{
    if (taken ? passes_ranges(pt, ip) : pt->packet_en)
        ptemu_packet_tnt(pt, taken);
}

RARE static void conditional_to_next(struct ptemu_cpu *pt, uint64_t ip)
{
    uint64_t rflags, rcx;

    pt->machine->host->condition(pt, &rflags, &rcx);
    conditional(pt, ip, ptemu_block_taken(pt->flow.block, rflags, rcx));
}

static inline void push_call(struct ptemu_flow *flow, uint64_t return_ip)
{
    flow->returns[++flow->call_top % PTEMU_CALL_DEPTH] = return_ip;
    flow->calls += flow->calls < PTEMU_CALL_DEPTH;
}

static inline void near_return(struct ptemu_cpu *pt, uint64_t ip)
{
    struct ptemu_flow *flow = &pt->flow;

    if (flow->calls && flow->returns[flow->call_top % PTEMU_CALL_DEPTH] == ip &&
        !(pt->flow.ctl & CTL_DIS_RETC)) {
        flow->calls--;
        flow->call_top--;
        ptemu_packet_tnt(pt, true);
    } else {
        /* Decoders disagree on whether this return pops, so no outer one may be compressed. */
        flow->calls = 0;
        ptemu_packet_ip(pt, PTEMU_TIP, ip);
    }
}

RARE static void far_transfer(struct ptemu_cpu *pt)
{
    struct ptemu_place from = pt->flow.place, to = current_place(pt);

    if (pt->paused_by_smi && !to.smm) {
        pt->paused_by_smi = false;
        ptemu_trace_start(pt, &to);
        return;
    }
    ptemu_trace_set_place(pt, &to);
    if (to.cr3 != from.cr3)
        ptemu_trace_pip(pt);
    if (!ptemu_trace_gate(pt, to.ip, true))
        return;
    if (to.bits != from.bits)
        ptemu_packet_mode_exec(pt, to.bits);
    ptemu_packet_ip(pt, PTEMU_TIP, to.ip);
}

RARE static void mov_cr3(struct ptemu_cpu *pt)
{
    struct ptemu_place to = current_place(pt);

    ptemu_trace_set_place(pt, &to);
    if (!ptemu_shows_erratum(pt, PTEMU_BDM60))
        ptemu_trace_pip(pt);
    ptemu_trace_gate(pt, to.ip, false);
}

static void asynchronous_transfer(struct ptemu_cpu *pt, uint64_t from)
{
    if (pt->packet_en)
        ptemu_packet_ip(pt, PTEMU_FUP, from);
    far_transfer(pt);
}

/*
 * The CPU is where the last block cannot have led it, and the host told of no event: INIT does
 * that. The outcome of the block's branch is unknown, so the trace shows the event before it.
 */
RARE static void unannounced_transfer(struct ptemu_cpu *pt)
{
    struct ptemu_block last = pt->flow.block;
    uint64_t next = pt->flow.start + last.size;

    asynchronous_transfer(pt, last.exit == PTEMU_EXIT_FALL ? next : next - last.last_size);
}

/* Sends what the last block's exit calls for, now that it is known to have led to `ip`. */
static inline void finish_block(struct ptemu_cpu *pt, uint64_t ip)
{
    struct ptemu_block last = pt->flow.block;
    uint64_t next = (pt->flow.start + last.size) & pt->flow.ip_mask;
    uint64_t target = (next + last.displacement) & pt->flow.ip_mask;

    switch ((enum ptemu_exit)last.exit) {
    case PTEMU_EXIT_COND:
        if (ip != target && ip != next)
            break;
        conditional(pt, ip, ip == target);
        return;
    case PTEMU_EXIT_COND_TO_NEXT:
        if (ip != next)
            break;
        conditional_to_next(pt, ip);
        return;
    case PTEMU_EXIT_JUMP:
    case PTEMU_EXIT_CALL:
        if (ip != target)
            break;
        if (passes_ranges(pt, ip) && last.exit == PTEMU_EXIT_CALL)
            push_call(&pt->flow, next);
        return;
    case PTEMU_EXIT_INDIRECT_JUMP:
    case PTEMU_EXIT_INDIRECT_CALL:
        if (!passes_ranges(pt, ip))
            return;
        if (last.exit == PTEMU_EXIT_INDIRECT_CALL)
            push_call(&pt->flow, next);
        ptemu_packet_branch_target(pt, ip);
        return;
    case PTEMU_EXIT_RETURN:
        if (passes_ranges(pt, ip))
            near_return(pt, ip);
        return;
    case PTEMU_EXIT_FAR:
        far_transfer(pt);
        return;
    case PTEMU_EXIT_MOV_CR3:
        if (ip != next)
            break;
        mov_cr3(pt);
        return;
    case PTEMU_EXIT_FALL:
        break;
    }
    /* Going on inside the same block is no transfer: a string instruction repeats that way. */
    if (((ip - pt->flow.start) & pt->flow.ip_mask) > last.size)
        unannounced_transfer(pt);
}

static inline void begin_block(struct ptemu_cpu *pt, uint64_t ip, struct ptemu_block block)
{
    pt->flow.start = ip;
    pt->flow.block = block;
    if (--pt->countdown == 0)
        ptemu_trace_poll(pt, ip);
}

/* Calls and returns come next in number, and are spared the switch, which the host mispredicts. */
__attribute__((noinline)) static void change_block(struct ptemu_cpu *pt, uint64_t ip,
                                                   struct ptemu_block block)
{
    const struct ptemu_block *last = &pt->flow.block;
    uint64_t next = (pt->flow.start + last->size) & pt->flow.ip_mask;
    bool unfiltered = pt->flow.simple_exits && pt->packet_en;

    if (unfiltered && last->exit == PTEMU_EXIT_RETURN)
        near_return(pt, ip);
    else if (unfiltered && last->exit == PTEMU_EXIT_CALL && ip == next + last->displacement)
        push_call(&pt->flow, next);
    else
        finish_block(pt, ip);
    begin_block(pt, ip, block);
}

/*
 * A short cut through change_block() for the commonest exits, which need at most a TNT bit. It
 * does not branch on the guest's decision, which the host would mispredict a second time.
 */
void ptemu_flow_block(struct ptemu_cpu *pt, uint64_t ip, struct ptemu_block block)
{
    const struct ptemu_block *last = &pt->flow.block;
    uint64_t next = pt->flow.start + last->size, taken = ip != next;
    uint64_t tnt = pt->encoder.tnt, with_result = 2 * tnt + taken;

    if (__builtin_expect(last->exit >= pt->flow.simple_exits ||
                             with_result >= pt->encoder.tnt_full ||
                             ip != next + (-taken & last->displacement),
                         false)) {
        change_block(pt, ip, block);
        return;
    }
    /* Of the simple exits, only COND has bit 0 set. The odds make this a conditional move. */
    pt->encoder.tnt =
        __builtin_expect_with_probability(last->exit & pt->packet_en, 1, 0.5) ? with_result : tnt;
    begin_block(pt, ip, block);
}

void ptemu_flow_abandon(struct ptemu_cpu *pt, uint64_t ip)
{
    rest_at(pt, ip, PTEMU_MAX_INSN_BYTES);
}

void ptemu_flow_before_interrupt(struct ptemu_cpu *pt)
{
    struct ptemu_place now = current_place(pt);
    bool new_segment = now.bits != pt->flow.place.bits || now.cs_base != pt->flow.place.cs_base;

    if (new_segment && pt->flow.block.exit != PTEMU_EXIT_FAR)
        unannounced_transfer(pt);
    else
        finish_block(pt, now.ip);
    rest_at(pt, now.ip, 0);
}

void ptemu_flow_before_exception(struct ptemu_cpu *pt)
{
    uint64_t ip = current_place(pt).ip;

    if (ip - pt->flow.start < pt->flow.block.size)
        rest_at(pt, ip, 0);
    else
        ptemu_flow_before_interrupt(pt);
}

void ptemu_flow_delivered(struct ptemu_cpu *pt)
{
    struct ptemu_place to = current_place(pt);

    if (to.smm && !pt->flow.place.smm) {
        pt->paused_by_smi = true;
        ptemu_trace_stop(pt, pt->flow.start);
        ptemu_trace_set_place(pt, &to);
    } else {
        asynchronous_transfer(pt, pt->flow.start);
    }
    rest_at(pt, to.ip, 0);
}

void ptemu_flow_ptwrite(struct ptemu_cpu *pt, uint64_t ip, uint64_t value, unsigned size)
{
    bool fup = pt->msr.ctl & CTL_FUP_ON_PTW;

    if (!(pt->msr.ctl & CTL_PTW_EN) || !pt->trigger_en || !pt->context_en || !pt->filter_en)
        return;
    ptemu_packet_ptw(pt, value, size, fup);
    if (fup)
        ptemu_packet_ip(pt, PTEMU_FUP, ip);
}
