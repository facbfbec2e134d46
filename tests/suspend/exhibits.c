#include "tests/suspend/exhibits.h"

#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "tests/harness/trace_export.h"

enum { EXPORTED_BEFORE_SLEEP = 512, LEAST_INSTRUCTIONS = 10 };

static void log_page_zero(const struct cycle *cycle)
{
    const struct rig *rig = cycle->rig;

    log_note("page 0 before the trace was enabled%s:",
             rig->shape.topa ? ", holding the ToPA entries that lead to the decoy" : "");
    log_hex_dump(0, cycle->page_zero_before, DUMP_BYTES);
    log_note("page 0 afterwards:");
    log_hex_dump(0, cycle->page_zero_after, DUMP_BYTES);
    if (cycle->window.damage.by_trace.zones & BIT(ZONE_DECOY)) {
        log_note("the decoy afterwards:");
        log_hex_dump(rig->watch->decoy, cycle->decoy_after, DUMP_BYTES);
    }
}

static void log_other_damage(const struct damage_list *list)
{
    for (size_t i = 0; i < MIN(list->count, (size_t)DAMAGE_LISTED_MAX); i++) {
        struct span span = list->pages[i].span;

        if (BIT(list->pages[i].zone) & CONTAINED_ZONES)
            continue;
        log_note("%lu changed bytes at %#lx:", span.size, span.start);
        log_hex_dump(span.start, list->pages[i].bytes, MIN(span.size, (uint64_t)DAMAGE_BYTES_KEPT));
    }
}

static void log_wake(const struct cycle *cycle, const struct tracer *tracer, bool registers)
{
    const struct evidence *e = &tracer->evidence;

    if (registers) {
        registers_log("sleep", tracer->cpu, &e->at_sleep);
        registers_log("wake", tracer->cpu, &e->at_wake);
        if (e->restarted)
            registers_log("restart", tracer->cpu, &e->at_restart);
    }
    if (e->state_kept)
        log_finding("the PT registers kept their values through S3, on cpu %u", tracer->cpu);
    else if (!registers_are_reset(&e->at_wake) && !cycle->scenario->changes_registers)
        log_finding("the PT registers came back neither reset nor ours, on cpu %u: CTL=%#lx "
                    "OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                    tracer->cpu, e->at_wake.ctl, e->at_wake.base, e->at_wake.mask_ptrs);
    if (e->misdirected && !e->head_right)
        log_note(
            "nonsense AUX head: the driver made %#lx of OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx; "
            "the buffer's trace had reached %#lx before the sleep",
            e->aux_head, e->at_stop.base, e->at_stop.mask_ptrs, e->sleep_position);
}

void log_evidence(const struct cycle *cycle, bool registers)
{
    const struct rig *rig = cycle->rig;
    const struct damage *damage = &cycle->window.damage;

    for (const struct tracer *tracer = rig->tracers; tracer < rig->tracers + rig->tracer_count;
         tracer++)
        if (tracer->evidence.woke && tracer->evidence.stage >= STAGE_RESUMING)
            log_wake(cycle, tracer, registers);
    if (damage->by_trace.zones & CONTAINED_ZONES)
        log_page_zero(cycle);
    log_other_damage(&damage->by_trace);
    log_other_damage(&damage->unexplained);
}

/* The copies of the ring start at the sleep, so what came before it is at their end. */
static void export_trace(const struct test *t, const struct tracer *tracer)
{
    static uint8_t bytes[EXPORTED_BEFORE_SLEEP + CONTINUITY_MARKED_BYTES];
    const struct evidence *e = &tracer->evidence;
    size_t after = MIN(e->bytes_resumed, (size_t)CONTINUITY_MARKED_BYTES);
    bool filtered = tracer->event.config & RTIT_CTL_ADDR_CFG(0, RTIT_ADDR_CFG_BITS);

    memcpy(bytes, tracer->after + aux_size(&tracer->aux) - EXPORTED_BEFORE_SLEEP,
           EXPORTED_BEFORE_SLEEP);
    memcpy(bytes + EXPORTED_BEFORE_SLEEP, tracer->after, after);
    trace_export(t,
                 &(struct trace_export){
                     .cpu = tracer->cpu,
                     .bytes = bytes,
                     .size = EXPORTED_BEFORE_SLEEP + after,
                     .mid_stream = true,
                     .sleep_at = e->woke ? EXPORTED_BEFORE_SLEEP : 0,
                     .filters = {{tracer->filters.ranges[0].first, tracer->filters.ranges[0].last}},
                     .filter_count = filtered,
                     .least_instructions = LEAST_INSTRUCTIONS,
                 });
}

void export_traces(const struct cycle *cycle)
{
    for (unsigned cpu = 0; cpu < cycle->rig->tracer_count && !cycle->scenario->cuts_stream; cpu++)
        if (cycle->rig->tracers[cpu].evidence.stage == STAGE_RUNNING_ON)
            export_trace(cycle->t, &cycle->rig->tracers[cpu]);
}
