/* Putting the evidence of a cycle's traces into the log. */
#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "tests/harness/pt/judge.h"
#include "tests/harness/pt/trace_export.h"

enum { EXPORTED_BEFORE_SLEEP = 512, LEAST_INSTRUCTIONS = 10 };

static void log_page_zero(const struct cycle *cycle)
{
    log_note("page 0 before the trace was enabled%s:",
             trace_of(cycle)->shape->topa ? ", holding the ToPA entries that lead to the decoy"
                                          : "");
    log_hex_dump(0, trace_of(cycle)->page_zero_before, DUMP_BYTES);
    log_note("page 0 afterwards:");
    log_hex_dump(0, trace_of(cycle)->page_zero_after, DUMP_BYTES);
    if (cycle->record.awake.stray.zones & BIT(ZONE_DECOY)) {
        log_note("the decoy afterwards:");
        log_hex_dump(cycle->watch->decoy, trace_of(cycle)->decoy_after, DUMP_BYTES);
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
        log_finding("the PT registers kept their values through %s, on cpu %u", cycle->state->title,
                    tracer->cpu);
    else if (!registers_are_reset(&e->at_wake) && cycle->effect == STATE_LOSES_REGISTERS)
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
    for_each_tracer (tracer, cycle)
        if (tracer->evidence.woke && tracer->evidence.stage >= STAGE_RESUMING)
            log_wake(cycle, tracer, registers);
    if (cycle->record.awake.stray.zones & CONTAINED_ZONES)
        log_page_zero(cycle);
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

void export_traces(struct cycle *cycle)
{
    for_each_tracer (tracer, cycle)
        if (tracer->evidence.stage == STAGE_RUNNING_ON && !trace_of(cycle)->cuts_stream)
            export_trace(cycle->t, tracer);
}
