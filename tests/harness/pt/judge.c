#include "tests/harness/pt/judge.h"

#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "tests/harness/expect.h"
#include "tests/harness/pt/fields.h"
#include "tests/harness/pt/tolerate.h"

static void judge_stray_writes(const struct cycle *cycle)
{
    struct text where = TEXT(TEST_TEXT_MAX), why = TEXT(TEST_TEXT_MAX);

    text_add_damage(&where, &cycle->record.awake.stray);
    for_each_tracer (tracer, cycle)
        if (tracer->evidence.misdirected && !why.length)
            text_add(&why, "cpu %u set TraceEn with OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                     tracer->cpu, tracer->evidence.at_misdirection.base,
                     tracer->evidence.at_misdirection.mask_ptrs);
    if (where.length)
        test_fail(cycle->t, "the trace wrote outside its buffer, at %s%s%s", where.data,
                  why.length ? ", after " : "", why.data);
    else if (why.length)
        test_fail(cycle->t, "%s, which is not the buffer", why.data);
}

/* False if the cycle ended before there was anything to judge after the sleep. */
static bool judge_way_in(struct test *t, const struct evidence *e)
{
    if (e->base_at_start != e->base_before)
        test_fail(t,
                  "OUTPUT_BASE went from %#lx to %#lx as other CPUs wrote theirs: it is shared, so "
                  "a trace can land in another CPU's buffer",
                  e->base_before, e->base_at_start);
    if (e->stage == STAGE_STARTING)
        test_fail(t, "the trace did not start in its buffer: %s", REGISTERS_TEXT(&e->running));
    else if (e->stage < STAGE_RESUMING && t->verdict < VERDICT_ERROR)
        test_error(t, "the trace did not get %s: %s",
                   e->stage == STAGE_STEERING ? "to its place before the sleep" : "to the wake",
                   REGISTERS_TEXT(&e->at_stop));
    if (e->changed_in_sleep.size)
        test_error(t, "the trace buffer changed during the sleep, at %#lx, with the trace stopped",
                   e->changed_in_sleep.start);
    return e->stage >= STAGE_RESUMING;
}

static void judge_registers(struct test *t, const struct tracer *tracer)
{
    const struct evidence *e = &tracer->evidence;
    const struct pt_registers *restored = e->restarted ? &e->at_restart : &e->resumed;
    bool ran_throughout = !e->woke && e->at_sleep.ctl & RTIT_CTL_TRACE_EN;
    uint64_t position;

    if (!registers_locate(restored, &tracer->ring, &position))
        test_fail(t, "after resume OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx, expected %#lx and %#lx",
                  restored->base, restored->mask_ptrs, e->at_sleep.base, e->at_sleep.mask_ptrs);
    else if (position != e->sleep_position && !ran_throughout)
        test_fail(t, "the trace resumed at offset %#lx, expected %#lx", position,
                  e->sleep_position);
    /* A normal buffer that filled has rightly turned its trace off. */
    if (e->continuity.outcome != CONTINUITY_LAPPED)
        expect_hex(t, e->resumed.ctl, e->running.ctl, "CTL after resume");
    if (e->resumed.status & RTIT_STATUS_ERROR)
        test_fail(t, "after resume %s shows an operational error",
                  REGISTER_TEXT(IA32_RTIT_STATUS, e->resumed.status));
}

static void judge_continuity(struct test *t, const struct tracer *tracer)
{
    const struct evidence *e = &tracer->evidence;
    uint64_t offset = (e->sleep_position + e->continuity.offset) % aux_size(&tracer->aux);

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
        if (!e->traced)
            test_fail(t, "the trace left its buffer for OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                      e->resumed.base, e->resumed.mask_ptrs);
    }
}

/* Software that has cleared TraceEn takes the position for final, and the buffer for its own. */
static void judge_flush(struct test *t, const struct evidence *e)
{
    const struct pt_registers *stops[] = {&e->running, &e->resumed, &e->after_laps};

    for (size_t i = 0; i < ARRAY_SIZE(stops); i++)
        if (stops[i]->first_mask_ptrs != stops[i]->mask_ptrs)
            return test_fail(t,
                             "the trace went on after TraceEn was cleared: OUTPUT_MASK_PTRS moved "
                             "from %#lx to %#lx",
                             stops[i]->first_mask_ptrs, stops[i]->mask_ptrs);
}

static void judge_ending(struct test *t, const struct tracer *tracer)
{
    const struct evidence *e = &tracer->evidence;

    /* A normal buffer may stop, since its PMI restarts it. */
    if (e->after_laps.status &
        (RTIT_STATUS_ERROR | (tracer->aux.snapshot ? RTIT_STATUS_STOPPED : 0)))
        return test_fail(t, "the trace ended some time after the wake: %s",
                         REGISTERS_TEXT(&e->after_laps));
    if (e->left_unwritten)
        return test_fail(t, "a lap after the wake, no trace had reached offset %#zx of the buffer",
                         e->unwritten_offset);
    if (e->sample_wrong)
        test_fail(t, "an AUX sample was not the %d bytes before the write position", SAMPLE_BYTES);
    if (e->stalled)
        test_fail(t, "the reader was not woken as the buffer filled: no PMI came; head %#lx",
                  e->aux_head);
    if (e->passed_stop)
        return test_fail(
            t, "the trace ran past its ToPA STOP entry, over data that was not yet read: %s",
            REGISTERS_TEXT(&e->at_stop));
    if (!e->head_right)
        test_fail(t, "the AUX head is %#lx, but OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                  e->aux_head, e->at_stop.base, e->at_stop.mask_ptrs);
}

static void judge_silence(struct test *t, const struct tracer *tracer)
{
    const struct evidence *e = &tracer->evidence;

    if (e->resumed.ctl & RTIT_CTL_TRACE_EN ||
        memcmp(tracer->before, tracer->after, aux_size(&tracer->aux)) != 0)
        test_fail(t, "an event that was off traced again, at offset %#lx of its buffer: %s",
                  e->sleep_position, REGISTER_TEXT(IA32_RTIT_CTL, e->resumed.ctl));
}

static void skip_kept_state(const struct cycle *cycle)
{
    test_skip(cycle->t, "the PT registers survived %s, so the hazard was not exercised",
              cycle->state->title);
}

/* The trace was on and showed no error, yet it got no further than a change of ToPA entry. */
static bool fell_silent_between_regions(const struct tracer *tracer)
{
    enum { NEAR = 256 };
    const struct evidence *e = &tracer->evidence;
    const struct pt_registers *end = e->stuck ? &e->at_stop : &e->after_laps;
    bool silent = e->stuck || ((e->left_unwritten || e->stalled) && end->ctl & RTIT_CTL_TRACE_EN);

    return silent && tracer->ring.topa && !e->misdirected &&
           !(end->status & (RTIT_STATUS_ERROR | RTIT_STATUS_STOPPED)) &&
           (rtit_offset(end->mask_ptrs) + NEAR) % tracer->aux.region_size < UINT64_C(2) * NEAR;
}

/* The latest cycle of the run that an erratum explained. */
static struct {
    bool any, awaits_repeat;
    unsigned sleep;
} excused_last;

/* Erratum SKL171 does that rarely, sleep or no sleep. So it explains one cycle in many, no more. */
static bool excuse(struct cycle *cycle, const struct tracer *tracer)
{
    enum { LEAST_SLEEPS_APART = 100 };

    if (!fell_silent_between_regions(tracer) || !cpu_may_have(ERRATUM_SKL171) ||
        (excused_last.any && sleep_count() - excused_last.sleep < LEAST_SLEEPS_APART))
        return false;
    excused_last.any = excused_last.awaits_repeat = true;
    excused_last.sleep = sleep_count();
    log_note("the trace of cpu %u fell silent between two regions, so the cycle is run again",
             tracer->cpu);
    cycle->repeat = true;
    return true;
}

static void judge_tracer(struct cycle *cycle, const struct tracer *tracer)
{
    const struct evidence *e = &tracer->evidence;
    bool excused = excuse(cycle, tracer);
    struct test *t = cycle->t;

    judge_flush(t, e);
    if (excused && e->stuck)
        return;
    /* A trace that is not meant to come back need only have started. */
    if ((cycle->effect == STATE_ENDS_SUBJECT && e->stage != STAGE_STARTING) || !judge_way_in(t, e))
        return;
    if (e->state_kept && e->at_sleep.ctl & RTIT_CTL_TRACE_EN)
        return skip_kept_state(cycle); /* it never stopped, so it cannot resume */
    if (trace_of(cycle)->stays_off) {
        judge_silence(t, tracer);
    } else {
        judge_registers(t, tracer);
        judge_continuity(t, tracer);
    }
    if (e->stage == STAGE_RUNNING_ON && !excused)
        judge_ending(t, tracer);
    if (e->state_kept)
        skip_kept_state(cycle);
}

static void judge_driver(struct cycle *cycle)
{
    struct test *t = cycle->t;
    struct text context = TEXT(sizeof(t->context));

    judge_stray_writes(cycle);
    text_add(&context, "%s", t->context);
    for_each_tracer (tracer, cycle) {
        if (cycle->subject->writers > 1)
            test_context(t, "%scpu %u", context.data, tracer->cpu);
        judge_tracer(cycle, tracer);
    }
    memcpy(t->context, context.data, sizeof(t->context));
    if (excused_last.awaits_repeat && !cycle->repeat && test_ok(t))
        erratum_tolerate(t, ERRATUM_SKL171);
    excused_last.awaits_repeat &= cycle->repeat;
}

static void judge_control(const struct cycle *cycle)
{
    const struct evidence *e = &boot_tracer(cycle)->evidence;
    unsigned zones = cycle->record.awake.stray.zones;
    bool kept = e->state_kept || cycle->effect == STATE_KEEPS_REGISTERS;

    /* Only what the missing fix explains is expected of it. */
    if (e->stage < STAGE_RESUMING || kept || zones & ~CONTAINED_ZONES)
        judge_stray_writes(cycle);
    if (!judge_way_in(cycle->t, e))
        return;
    if (kept)
        skip_kept_state(cycle);
    else if (!(zones & CONTAINED_ZONES))
        test_error(cycle->t,
                   "the checker is blind: the machine lost its PT state, yet the unfixed driver "
                   "left no mark on page 0 or the decoy (%s)",
                   REGISTER_TEXT(IA32_RTIT_STATUS, e->resumed.status));
}

static void summarize_control(const struct cycle *cycle)
{
    const struct damage_list *stray = &cycle->record.awake.stray;
    struct text where = TEXT(TEST_TEXT_MAX);
    const char *what = "wrote its trace outside its buffer";

    if (stray->zones & BIT(ZONE_PAGE_ZERO))
        what = "overwrote physical page 0";
    else if (!boot_tracer(cycle)->evidence.at_misdirection.base)
        what = "took physical page 0 for its table and wrote where that pointed";
    text_add_damage(&where, stray);
    test_summary(cycle->t, "After %s, the unfixed driver (%s) %s, and was caught: %s.",
                 cycle_slept(cycle) ? "the sleep" : "a reset of its registers",
                 trace_of(cycle)->shape->description, what, where.data);
}

void judge_trace(struct cycle *cycle)
{
    if (cycle->scenario->control_without) {
        judge_control(cycle);
        summarize_control(cycle);
    } else {
        judge_driver(cycle);
        cycle->t->traced_across_sleep |=
            cycle_slept(cycle) &&
            (boot_tracer(cycle)->evidence.traced || cycle->t->verdict == VERDICT_FAIL);
    }
    log_evidence(cycle, !(cycle->scenario->brief || cycle->terse) || !test_ok(cycle->t));
}
