/*
 * Hazard:   a driver saves a trace by clearing TraceEn, and restores it by setting TraceEn again.
 * Stimulus: turn the trace on and off round known code, with and without Stopped and Error.
 * Failure:  wrong packets at either edge, a wrong STATUS, or output while the trace must be off.
 */
#include "kernel/time/clock.h"
#include "tests/pt/traced_walk.h"

static void enable_packets(struct check *c)
{
    const struct expected start[] = {{PACKET_PGE, (uintptr_t)traced_first},
                                     {PACKET_TIP, (uintptr_t)walk}};

    if (expect_stream(c, &(struct traced_walk){0}) &&
        check_judged(c, judge_contains(&c->capture, start, ARRAY_SIZE(start))) &&
        check_judged_unless(c, judge_mode(&c->capture), ERRATUM_BDM60))
        check_judged_unless(c, judge_psb_before_enable(&c->capture), ERRATUM_BDM70);
}

static void disable_packets(struct check *c)
{
    const struct expected end[] = {{PACKET_FUP, (uintptr_t)traced_disable}, {PACKET_PGD, NO_IP}};

    if (expect_stream(c, &(struct traced_walk){0}))
        check_judged(c, judge_contains(&c->capture, end, ARRAY_SIZE(end)));
}

static bool walk_unjudged(struct check *c, struct output *output, uint64_t status)
{
    return output_any(c, output, PAGE_SIZE) &&
           program_output(c, output_pointers(output, 0), status) &&
           call_walk(c, &(struct traced_walk){.output = output, .body = walk, .steps = SHORT_WALK});
}

static void frozen(struct check *c)
{
    static const uint8_t steps[SHORT_WALK];
    struct output output;

    if (!walk_unjudged(c, &output, 0))
        return;

    struct pointers end = read_pointers(c);
    uint64_t status = read_msr(c, IA32_RTIT_STATUS);

    if (end.mask_ptrs == output_pointers(&output, 0).mask_ptrs)
        check_error(c, "the trace did not move OUTPUT_MASK_PTRS in the first place");
    output_mark(&output, 0, output.size);
    check_case(c, "after the trace was disabled");
    walk(steps, ARRAY_SIZE(steps), 0);
    clock_delay(MILLISECOND);
    expect_pointers(c, end);
    expect_msr(c, IA32_RTIT_STATUS, status);
    expect_no_stray_write(c);
}

static void resume(struct check *c)
{
    if (expect_walk(c, &(struct traced_walk){.body = walk_via_pause, .shows = SHOWS_OUTER_THIRDS}))
        export_capture(c, NULL, 0);
}

/* STATUS may lag behind while TraceEn is set. */
static void expect_enables(struct check *c, const struct output *output, uint64_t ctl,
                           uint64_t enables)
{
    /* FilterEn comes with the address filter. It moves only while ContextEn is set. */
    bool has_filter_en = c->features & HAS_ADDRESS_FILTER && enables & RTIT_STATUS_CONTEXT_EN;
    uint64_t judged = RTIT_STATUS_ENABLES & ~(has_filter_en ? 0 : RTIT_STATUS_FILTER_EN);
    uint64_t status = 0;

    check_case(c, "with CTL=%#lx", output_ctl(output, ctl));
    if (!program_output(c, output_pointers(output, 0), 0) ||
        !expect_write(c, IA32_RTIT_CTL, output_ctl(output, ctl)))
        return;
    (void)poll_until((status = read_msr(c, IA32_RTIT_STATUS) & judged) == (enables & judged),
                     100 * MILLISECOND);
    expect_register(c, IA32_RTIT_STATUS, status, enables & judged);
    expect_write(c, IA32_RTIT_CTL, output_ctl(output, ctl) & ~RTIT_CTL_TRACE_EN);
    if (read_msr(c, IA32_RTIT_STATUS) & RTIT_STATUS_TRIGGER_EN)
        check_fail(c, "TriggerEn stays set after TraceEn was cleared");
}

static void status_enables(struct check *c)
{
    struct output output;

    if (!output_any(c, &output, PAGE_SIZE))
        return;
    expect_enables(c, &output, TRACE_KERNEL, RTIT_STATUS_ENABLES);
    expect_enables(c, &output, RTIT_CTL_USER | RTIT_CTL_BRANCH_EN, RTIT_STATUS_TRIGGER_EN);
    if (c->ranges) /* range 0 holds only address 0, so no code is in it */
        expect_enables(c, &output, TRACE_KERNEL | RTIT_CTL_ADDR_CFG(0, ADDR_CFG_FILTER),
                       RTIT_STATUS_TRIGGER_EN | RTIT_STATUS_CONTEXT_EN);
}

static void blocks_output(struct check *c, uint64_t sticky)
{
    struct output output;

    if (!walk_unjudged(c, &output, sticky))
        return;
    check_case(c, "after an enable with %s", REGISTER_TEXT(IA32_RTIT_STATUS, sticky));
    if (!(read_msr(c, IA32_RTIT_STATUS) & sticky))
        check_fail(c, "the bit is clear, though only software may clear it");
    expect_pointers(c, output_pointers(&output, 0));
    expect_no_stray_write(c);
}

PT_TEST(enable_packets, 230, "pt.enable-packets", "an enable gives PSB+, MODE.Exec and TIP.PGE", 0);
PT_TEST(disable_packets, 230, "pt.disable-packets", "a disable gives FUP and TIP.PGD", 0);
PT_TEST(frozen, 230, "pt.frozen", "with TraceEn clear, neither the MSRs nor the buffer change", 0);
PT_TEST(resume, 230, "pt.resume", "setting TraceEn alone goes on where the trace stopped", 0);
PT_TEST(status_enables, 230, "pt.status-enables",
        "TriggerEn, ContextEn and FilterEn follow the settings", 0);
PT_TEST_WITH(sticky_stopped, blocks_output(c, RTIT_STATUS_STOPPED), 230, "pt.sticky-stopped",
             "Stopped stays set, and lets nothing out", 0);
PT_TEST_WITH(sticky_error, blocks_output(c, RTIT_STATUS_ERROR), 230, "pt.sticky-error",
             "Error stays set, and lets nothing out", 0);
