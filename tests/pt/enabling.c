/*
 * Hazard:   a driver saves a trace by clearing TraceEn, and restores it by setting TraceEn again.
 * Stimulus: turn the trace on and off round known code, with and without Stopped and Error.
 * Failure:  wrong packets at either edge, a wrong STATUS, or output while the trace must be off.
 */
#include "kernel/time/clock.h"
#include "tests/pt/trial.h"

static void enable_packets(struct core *c)
{
    const struct expected start[] = {{PACKET_PGE, (uintptr_t)traced_first},
                                     {PACKET_TIP, (uintptr_t)walk}};

    if (trial_stream(c, &(struct trial){0}) &&
        core_judged(c, judge_contains(&c->capture, start, ARRAY_SIZE(start))) &&
        core_judged_unless(c, judge_mode(&c->capture), ERRATUM_BDM60))
        core_judged_unless(c, judge_psb_before_enable(&c->capture), ERRATUM_BDM70);
}

static void disable_packets(struct core *c)
{
    const struct expected end[] = {{PACKET_FUP, (uintptr_t)traced_disable}, {PACKET_PGD, NO_IP}};

    if (trial_stream(c, &(struct trial){0}))
        core_judged(c, judge_contains(&c->capture, end, ARRAY_SIZE(end)));
}

static bool walk_unjudged(struct core *c, struct ring *ring, uint64_t status)
{
    return ring_any(c, ring, PAGE_SIZE) && trial_program(c, ring_pointers(ring, 0), status) &&
           trial_call(c, &(struct trial){.ring = ring, .body = walk, .steps = SHORT_WALK});
}

static void frozen(struct core *c)
{
    static const uint8_t steps[SHORT_WALK];
    struct ring ring;

    if (!walk_unjudged(c, &ring, 0))
        return;

    struct pointers end = trial_read_pointers(c);
    uint64_t status = core_read(c, IA32_RTIT_STATUS);

    if (end.mask_ptrs == ring_pointers(&ring, 0).mask_ptrs)
        core_error(c, "the trace did not move OUTPUT_MASK_PTRS in the first place");
    ring_take(&ring, 0, ring.size, NULL);
    core_doing(c, "after the trace was disabled");
    walk(steps, ARRAY_SIZE(steps), 0);
    clock_delay(MILLISECOND);
    trial_pointers_hold(c, end);
    core_holds(c, IA32_RTIT_STATUS, status);
    trial_check_memory(c);
}

static void resume(struct core *c)
{
    if (trial_walk(c, &(struct trial){.body = walk_via_pause, .shows = SHOWS_OUTER_THIRDS}))
        trial_export(c, NULL, 0);
}

/* STATUS may lag behind while TraceEn is set. */
static void expect_enables(struct core *c, const struct ring *ring, uint64_t ctl, uint64_t enables)
{
    /* FilterEn comes with the address filter. It moves only while ContextEn is set. */
    bool has_filter_en = c->features & HAS_ADDRESS_FILTER && enables & RTIT_STATUS_CONTEXT_EN;
    uint64_t judged = RTIT_STATUS_ENABLES & ~(has_filter_en ? 0 : RTIT_STATUS_FILTER_EN);
    uint64_t status = 0;

    core_doing(c, "with CTL=%#lx", trial_ctl(ring, ctl));
    if (!trial_program(c, ring_pointers(ring, 0), 0) ||
        !core_write(c, IA32_RTIT_CTL, trial_ctl(ring, ctl)))
        return;
    if (!poll_until(!(((status = core_read(c, IA32_RTIT_STATUS)) ^ enables) & judged),
                    100 * MILLISECOND))
        core_fail(c, "STATUS is %#lx, where bits %#lx should be %#lx", status, judged,
                  enables & judged);
    core_write(c, IA32_RTIT_CTL, trial_ctl(ring, ctl) & ~RTIT_CTL_TRACE_EN);
    if (core_read(c, IA32_RTIT_STATUS) & RTIT_STATUS_TRIGGER_EN)
        core_fail(c, "TriggerEn stays set after TraceEn was cleared");
}

static void status_enables(struct core *c)
{
    struct ring ring;

    if (!ring_any(c, &ring, PAGE_SIZE))
        return;
    expect_enables(c, &ring, TRACE_KERNEL, RTIT_STATUS_ENABLES);
    expect_enables(c, &ring, RTIT_CTL_USER | RTIT_CTL_BRANCH_EN, RTIT_STATUS_TRIGGER_EN);
    if (c->ranges) /* whose addresses are both 0 */
        expect_enables(c, &ring, TRACE_KERNEL | RTIT_CTL_ADDR_CFG(0, ADDR_CFG_FILTER),
                       RTIT_STATUS_TRIGGER_EN | RTIT_STATUS_CONTEXT_EN);
}

static void blocks_output(struct core *c, uint64_t sticky)
{
    struct ring ring;

    if (!walk_unjudged(c, &ring, sticky))
        return;
    core_doing(c, "after an enable with STATUS=%#lx", sticky);
    if (!(core_read(c, IA32_RTIT_STATUS) & sticky))
        core_fail(c, "the bit is clear, though only software may clear it");
    trial_pointers_hold(c, ring_pointers(&ring, 0));
    trial_check_memory(c);
}

static void sticky_stopped(struct core *c)
{
    blocks_output(c, RTIT_STATUS_STOPPED);
}

static void sticky_error(struct core *c)
{
    blocks_output(c, RTIT_STATUS_ERROR);
}

PT_TEST(enable_packets, 230, "pt.enable-packets", "an enable gives PSB+, MODE.Exec and TIP.PGE", 0);
PT_TEST(disable_packets, 230, "pt.disable-packets", "a disable gives FUP and TIP.PGD", 0);
PT_TEST(frozen, 230, "pt.frozen", "with TraceEn clear, neither the MSRs nor the buffer change", 0);
PT_TEST(resume, 230, "pt.resume", "setting TraceEn alone goes on where the trace stopped", 0);
PT_TEST(status_enables, 230, "pt.status-enables",
        "TriggerEn, ContextEn and FilterEn follow the settings", 0);
PT_TEST(sticky_stopped, 230, "pt.sticky-stopped", "Stopped stays set, and lets nothing out", 0);
PT_TEST(sticky_error, 230, "pt.sticky-error", "Error stays set, and lets nothing out", 0);
