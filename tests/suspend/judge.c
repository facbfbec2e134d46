#include "tests/suspend/judge.h"

#include "kernel/lib/string.h"

#define for_each_tracer(tracer, rig)                   \
    for (const struct tracer *tracer = (rig)->tracers; \
         (tracer) < (rig)->tracers + (rig)->tracer_count; (tracer)++)

static void judge_stray_writes(const struct cycle *cycle)
{
    struct text where = TEXT(TEST_TEXT_MAX), why = TEXT(TEST_TEXT_MAX);

    text_add_damage(&where, &cycle->window.damage.by_trace);
    for_each_tracer (tracer, cycle->rig)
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

void judge_unexplained(struct test *t, const struct window *window)
{
    struct text where = TEXT(TEST_TEXT_MAX);

    text_add_damage(&where, &window->damage.unexplained);
    if (where.length)
        test_error(t, "memory changed at %s, cause unknown", where.data);
}

/* False if the cycle ended before there was anything to judge after the sleep. */
static bool judge_way_in(struct test *t, const struct evidence *e)
{
    if (e->stage == STAGE_STARTING)
        test_fail(t,
                  "the trace did not start in its buffer: CTL=%#lx STATUS=%#lx OUTPUT_BASE=%#lx "
                  "OUTPUT_MASK_PTRS=%#lx",
                  e->running.ctl, e->running.status, e->running.base, e->running.mask_ptrs);
    else if (e->stage < STAGE_RESUMING && t->verdict < VERDICT_ERROR)
        test_error(t, "the trace did not get %s: OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                   e->stage == STAGE_STEERING ? "to its place before the sleep" : "to the wake",
                   e->at_stop.base, e->at_stop.mask_ptrs);
    if (e->changed_in_sleep)
        test_error(t, "the trace buffer changed during the sleep, with the trace stopped");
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
    if (e->resumed.ctl != e->running.ctl && e->continuity.outcome != CONTINUITY_LAPPED)
        test_fail(t, "after resume CTL=%#lx, expected %#lx", e->resumed.ctl, e->running.ctl);
    if (e->resumed.status & RTIT_STATUS_ERROR)
        test_fail(t, "after resume STATUS=%#lx shows an operational error", e->resumed.status);
}

static void judge_trace(struct test *t, const struct tracer *tracer)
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

static void judge_ending(struct test *t, const struct evidence *e)
{
    if (e->bad_status)
        return test_fail(t,
                         "the trace ended some time after the wake: STATUS=%#lx OUTPUT_BASE=%#lx "
                         "OUTPUT_MASK_PTRS=%#lx",
                         e->bad_status, e->at_stop.base, e->at_stop.mask_ptrs);
    if (e->left_unwritten)
        return test_fail(t, "a lap after the wake, no trace had reached offset %#zx of the buffer",
                         e->unwritten_offset);
    if (e->sample_wrong)
        test_fail(t, "an AUX sample was not the %d bytes before the write position", SAMPLE_BYTES);
    if (e->stalled)
        test_fail(t, "the reader was not woken as the buffer filled: no PMI came; head %#lx",
                  e->aux_head);
    if (!e->head_right)
        test_fail(t, "the AUX head is %#lx, but OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                  e->aux_head, e->at_stop.base, e->at_stop.mask_ptrs);
}

static void judge_silence(struct test *t, const struct tracer *tracer)
{
    const struct evidence *e = &tracer->evidence;

    if (e->resumed.ctl & RTIT_CTL_TRACE_EN ||
        memcmp(tracer->before, tracer->after, aux_size(&tracer->aux)) != 0)
        test_fail(t, "an event that was off traced again, at offset %#lx of its buffer: CTL=%#lx",
                  e->sleep_position, e->resumed.ctl);
}

static void skip_kept_state(struct test *t)
{
    test_skip(t, "the PT registers survived S3, so the hazard was not exercised");
}

static void judge_tracer(const struct cycle *cycle, const struct tracer *tracer)
{
    const struct evidence *e = &tracer->evidence;
    struct test *t = cycle->t;

    if (!judge_way_in(t, e))
        return;
    if (e->state_kept && e->at_sleep.ctl & RTIT_CTL_TRACE_EN)
        return skip_kept_state(t); /* it ran on through firmware, and has no place to resume at */
    if (cycle->scenario->stays_off) {
        judge_silence(t, tracer);
    } else {
        judge_registers(t, tracer);
        judge_trace(t, tracer);
    }
    if (e->stage == STAGE_RUNNING_ON)
        judge_ending(t, e);
    if (e->state_kept)
        skip_kept_state(t);
}

void judge_driver(const struct cycle *cycle)
{
    struct test *t = cycle->t;
    struct text context = TEXT(sizeof(t->context));

    judge_stray_writes(cycle);
    judge_unexplained(t, &cycle->window);
    text_add(&context, "%s", t->context);
    for_each_tracer (tracer, cycle->rig) {
        if (cycle->rig->tracer_count > 1)
            test_context(t, "%scpu %u", context.data, tracer->cpu);
        judge_tracer(cycle, tracer);
    }
    memcpy(t->context, context.data, sizeof(t->context));
}

void judge_one_way(const struct cycle *cycle)
{
    judge_stray_writes(cycle);
    judge_unexplained(cycle->t, &cycle->window);
    for_each_tracer (tracer, cycle->rig)
        if (tracer->evidence.stage == STAGE_STARTING)
            judge_way_in(cycle->t, &tracer->evidence);
}

void judge_control(const struct cycle *cycle)
{
    const struct evidence *e = &boot_tracer(cycle)->evidence;
    unsigned zones = cycle->window.damage.by_trace.zones;

    /* Only what the missing fix explains is expected of it. */
    if (e->stage < STAGE_RESUMING || e->state_kept || zones & ~CONTAINED_ZONES)
        judge_stray_writes(cycle);
    judge_unexplained(cycle->t, &cycle->window);
    if (!judge_way_in(cycle->t, e))
        return;
    if (e->state_kept)
        skip_kept_state(cycle->t);
    else if (!(zones & CONTAINED_ZONES))
        test_error(cycle->t,
                   "the checker is blind: the machine lost its PT state, yet the unfixed driver "
                   "left no mark on page 0 or the decoy (STATUS=%#lx)",
                   e->resumed.status);
}
