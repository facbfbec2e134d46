#include "tests/suspend/judge.h"

#include "drivers/pt/registers.h"
#include "kernel/log/log.h"

#define CONTAINED_ZONES (BIT(ZONE_PAGE_ZERO) | BIT(ZONE_DECOY))

static void log_damage(const struct rig *rig, const struct evidence *e)
{
    unsigned zones = e->window.damage.by_trace.zones;

    if (!(zones & CONTAINED_ZONES))
        return;
    log_note("page 0 before the trace was enabled%s:",
             rig->mode->topa ? ", holding the ToPA entries that lead to the decoy" : "");
    log_hex_dump(0, e->page_zero_before, DUMP_BYTES);
    log_note("page 0 afterwards:");
    log_hex_dump(0, e->page_zero_after, DUMP_BYTES);
    if (zones & BIT(ZONE_DECOY)) {
        log_note("the decoy afterwards:");
        log_hex_dump(rig->watch->decoy, e->decoy_after, DUMP_BYTES);
    }
    if (e->window.slept)
        log_note(
            "nonsense AUX head: the driver made %#lx of OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx; "
            "the buffer's trace had reached %#lx before the sleep",
            e->aux_head, e->at_stop.base, e->at_stop.mask_ptrs, e->sleep_position);
}

void log_evidence(const struct rig *rig, const struct evidence *e)
{
    if (e->window.slept) {
        registers_log("sleep", &e->at_sleep);
        registers_log("wake", &e->at_wake);
        if (e->restarted)
            registers_log("restart", &e->at_restart);
        if (e->state_kept)
            log_finding("the PT registers kept their values through S3");
        else if (!registers_are_reset(&e->at_wake))
            log_finding("the PT registers came back neither reset nor ours: CTL=%#lx "
                        "OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                        e->at_wake.ctl, e->at_wake.base, e->at_wake.mask_ptrs);
    }
    log_damage(rig, e);
}

static void judge_stray_writes(struct test *t, const struct evidence *e)
{
    struct text where = TEXT(TEST_TEXT_MAX);

    text_add_damage(&where, &e->window.damage.by_trace);
    if (e->misdirected)
        text_add(&where, ", after TraceEn was set with OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                 e->at_misdirection.base, e->at_misdirection.mask_ptrs);
    if (e->window.damage.by_trace.count)
        test_fail(t, "the trace wrote outside its buffer, at %s", where.data);
    else if (e->misdirected)
        test_fail(t,
                  "TraceEn was set with OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx, which is not "
                  "the buffer",
                  e->at_misdirection.base, e->at_misdirection.mask_ptrs);
}

static void judge_other_writes(struct test *t, const struct evidence *e)
{
    struct text where = TEXT(TEST_TEXT_MAX);

    text_add_damage(&where, &e->window.damage.unexplained);
    if (where.length)
        test_error(t, "memory changed at %s, cause unknown", where.data);
    if (e->changed_in_sleep)
        test_error(t, "the trace buffer changed during the sleep, with the trace stopped");
}

/* False if the cycle ended before there was a wake to judge. */
static bool judge_way_in(struct test *t, const struct evidence *e)
{
    if (e->stage == STAGE_STARTING)
        test_fail(t,
                  "the trace did not start in its buffer: CTL=%#lx STATUS=%#lx "
                  "OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                  e->running.ctl, e->running.status, e->running.base, e->running.mask_ptrs);
    else if (e->stage == STAGE_STEERING && e->window.slept)
        test_error(t,
                   "the trace did not advance through its buffer before the sleep: "
                   "OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                   e->at_stop.base, e->at_stop.mask_ptrs);
    return e->stage >= STAGE_RESUMING;
}

static void judge_registers(struct test *t, const struct rig *rig, const struct evidence *e)
{
    const struct pt_registers *saved = &e->at_sleep;
    const struct pt_registers *restored = e->restarted ? &e->at_restart : &e->resumed;
    uint64_t position;

    if (restored->base != saved->base || restored->mask_ptrs != saved->mask_ptrs) {
        if (rig_locate(rig, restored, &position))
            test_fail(t, "the trace resumed at offset %#lx, expected %#lx", position,
                      e->sleep_position);
        else
            test_fail(t,
                      "after resume OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx, expected %#lx and %#lx",
                      restored->base, restored->mask_ptrs, saved->base, saved->mask_ptrs);
    }
    if (e->resumed.ctl != e->running.ctl)
        test_fail(t, "after resume CTL=%#lx, expected %#lx", e->resumed.ctl, e->running.ctl);
    if (e->resumed.status & RTIT_STATUS_ERROR)
        test_fail(t, "after resume STATUS=%#lx shows an operational error", e->resumed.status);
}

static void judge_trace(struct test *t, const struct rig *rig, const struct evidence *e)
{
    uint64_t offset = (e->sleep_position + e->continuity.offset) % aux_size(&rig->aux);

    switch (e->continuity.outcome) {
    case CONTINUITY_LAPPED:
        return test_error(t, "the trace ran too far after the wake to tell where it resumed");
    case CONTINUITY_OVERWROTE:
        return test_fail(t, "earlier trace was overwritten at offset %#lx; it should go on at %#lx",
                         offset, e->sleep_position);
    case CONTINUITY_GAP:
        return test_fail(t, "no trace was written at offset %#lx after the wake", offset);
    case CONTINUITY_OVERSHOT:
        return test_fail(t, "offset %#lx was written, past where OUTPUT_MASK_PTRS=%#lx points",
                         offset, e->resumed.mask_ptrs);
    case CONTINUES:
        if (!e->window.traced)
            test_fail(t, "the trace left its buffer for OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                      e->resumed.base, e->resumed.mask_ptrs);
    }
}

static void judge_ending(struct test *t, const struct rig *rig, const struct evidence *e)
{
    size_t size = aux_size(&rig->aux);
    uint64_t end;

    if (e->sample_wrong)
        test_fail(t, "an AUX sample was not the %d bytes before the write position", SAMPLE_BYTES);
    if (e->stalled)
        test_fail(t, "the reader was not woken as the buffer filled: no PMI came; head %#lx",
                  e->aux_head);
    /* In normal mode the driver may pad a region that is nearly full. */
    if (!rig_locate(rig, &e->at_stop, &end) ||
        (e->aux_head != end &&
         (rig->mode->snapshot || e->aux_head != align_up(end, rig->aux.region_size) % size)))
        test_fail(t, "the AUX head is %#lx, but OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                  e->aux_head, e->at_stop.base, e->at_stop.mask_ptrs);
}

static void skip_kept_state(struct test *t)
{
    test_skip(t, "the PT registers survived S3, so the hazard was not exercised");
}

void judge_driver(struct test *t, const struct rig *rig, const struct evidence *e)
{
    judge_stray_writes(t, e);
    judge_other_writes(t, e);
    if (!judge_way_in(t, e))
        return;
    if (e->state_kept && e->at_sleep.ctl & RTIT_CTL_TRACE_EN)
        return skip_kept_state(t); /* it ran on through firmware, and has no place to resume at */
    judge_registers(t, rig, e);
    judge_trace(t, rig, e);
    if (e->stage == STAGE_RUNNING_ON)
        judge_ending(t, rig, e);
    if (e->state_kept)
        skip_kept_state(t);
}

void judge_control(struct test *t, const struct evidence *e)
{
    unsigned zones = e->window.damage.by_trace.zones;

    /* Only what the missing fix explains is expected of it. */
    if (e->stage < STAGE_RESUMING || e->state_kept || zones & ~CONTAINED_ZONES)
        judge_stray_writes(t, e);
    judge_other_writes(t, e);
    if (!judge_way_in(t, e))
        return;
    if (e->state_kept)
        skip_kept_state(t);
    else if (!(zones & CONTAINED_ZONES))
        test_error(t,
                   "the checker is blind: the machine lost its PT state, yet the unfixed driver "
                   "left no mark on page 0 or the decoy (STATUS=%#lx)",
                   e->resumed.status);
}
