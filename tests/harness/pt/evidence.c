/* Putting the evidence of a cycle's traces into the log. */
#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "kernel/options/lists.h"
#include "tests/harness/pt/judge.h"
#include "tests/harness/pt/trace_export.h"

enum { EXPORTED_BEFORE_SLEEP = 512, LEAST_INSTRUCTIONS = 10 };

/* wrmsr= writes its values at each wake, which may be before the witness reads them. */
static bool is_reset(uint32_t msr, uint64_t value, uint64_t reset_value)
{
    return value == reset_value || msr_is_written(msr);
}

static bool are_reset(const struct tracer *tracer, const struct pt_registers *registers)
{
    return is_reset(IA32_RTIT_CTL, registers->ctl, tracer->traits.reset_ctl) &&
           is_reset(IA32_RTIT_OUTPUT_BASE, registers->base, 0) &&
           is_reset(IA32_RTIT_OUTPUT_MASK_PTRS, registers->mask_ptrs, RTIT_MASK_RESET);
}

static void log_wake(const struct cycle *cycle, const struct tracer *tracer, bool registers)
{
    const struct evidence *e = &tracer->evidence;
    struct cpu_set cpus = {0};

    if (registers) {
        registers_log("sleep", tracer->cpu, &e->at_sleep);
        registers_log("wake", tracer->cpu, &e->at_wake);
        if (e->restarted)
            registers_log("restart", tracer->cpu, &e->at_restart);
    }
    cpu_set_add(&cpus, tracer->cpu);
    if (e->state_kept)
        finding_report(&(struct finding){FINDING_TRACE_REGISTERS, "kept", .cpus = &cpus},
                       "the PT registers kept their values through %s, on cpu %u",
                       cycle->state->title, tracer->cpu);
    else if (!are_reset(tracer, &e->at_wake) && cycle->effect == STATE_LOSES_REGISTERS)
        finding_report(&(struct finding){FINDING_TRACE_REGISTERS, "not-reset", .cpus = &cpus},
                       "the PT registers came back neither reset nor ours, on cpu %u: %s",
                       tracer->cpu, REGISTERS_TEXT(&e->at_wake));
    if (e->changed_in_sleep.size)
        report_changed_memory(true, e->changed_in_sleep, e->changed_bytes, "a trace buffer");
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
    if (cycle->record.awake.stray.zones & BIT(ZONE_DECOY) && trace_of(cycle)->shape->topa)
        log_note("while the trace was enabled, page 0 held ToPA entries that lead to the decoy");
}

/*
 * The copies of the ring start at the sleep, so what came before it is at their end. A full buffer
 * cuts the stream in mid-packet, so nothing from before such a cut is sent.
 */
static void export_trace(const struct test *t, const struct tracer *tracer)
{
    static uint8_t bytes[EXPORTED_BEFORE_SLEEP + CONTINUITY_MARKED_BYTES];
    const struct evidence *e = &tracer->evidence;
    size_t before = MIN(e->unbroken_bytes, (uint64_t)EXPORTED_BEFORE_SLEEP);
    size_t after = MIN(e->bytes_resumed, (size_t)CONTINUITY_MARKED_BYTES);
    bool filtered = tracer->event.config & RTIT_CTL_ADDR_CFG(0, RTIT_ADDR_CFG_BITS);

    memcpy(bytes, tracer->after + aux_size(&tracer->aux) - before, before);
    memcpy(bytes + before, tracer->after, after);
    trace_export(t,
                 &(struct trace_export){
                     .cpu = tracer->cpu,
                     .bytes = bytes,
                     .size = before + after,
                     .mid_stream = true,
                     .sleep_at = e->woke ? before : 0,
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
