/* Which step of the witnesses comes at which step of the engine. */
#include "tests/harness/pt/subject.h"

#include "kernel/cpu/smp.h"
#include "kernel/lib/random.h"
#include "kernel/mm/heap.h"
#include "kernel/options/lists.h"
#include "tests/harness/pt/fields.h"
#include "tests/harness/pt/judge.h"
#include "tests/harness/pt/reset.h"
#include "tests/harness/pt/witness.h"

enum { LONG_WORKLOAD_LAPS = 3 };

struct call {
    struct cycle *cycle;
    struct tracer *tracer;
    void (*function)(struct cycle *, struct tracer *);
};

static void make_call(void *context)
{
    struct call *call = context;

    call->function(call->cycle, call->tracer);
}

static bool call_on(struct cycle *cycle, struct tracer *tracer,
                    void (*function)(struct cycle *, struct tracer *))
{
    return smp_call(tracer->cpu, make_call, &(struct call){cycle, tracer, function});
}

void on_each_tracer(struct cycle *cycle, void (*function)(struct cycle *, struct tracer *))
{
    for (unsigned index = cycle->subject->writers; index-- > 0;)
        call_on(cycle, &boot_tracer(cycle)[index], function);
}

static bool may_trace(unsigned cpu)
{
    return cpu == 0 || cpu_is_chosen(cpu);
}

unsigned all_tracers(void)
{
    unsigned count = 0;

    for_each_online_cpu (cpu)
        count += may_trace(cpu);
    return MIN(count, (unsigned)TRACERS_MAX);
}

static void refuse_if(struct cycle *cycle, const struct tracer *tracer, const char *problem)
{
    if (problem)
        test_error(cycle->t, "cannot trace on cpu %u: %s", tracer->cpu, problem);
}

static void allocate_tracer(struct cycle *cycle, struct tracer *tracer)
{
    refuse_if(cycle, tracer, tracer_allocate(tracer, trace_of(cycle)->shape, cycle->watch));
}

static void open_tracer(struct cycle *cycle, struct tracer *tracer)
{
    refuse_if(cycle, tracer, tracer_open(tracer, trace_of(cycle)->shape));
}

static bool set_up_each(struct cycle *cycle, void (*function)(struct cycle *, struct tracer *))
{
    for_each_tracer (tracer, cycle)
        if (cycle->t->verdict < VERDICT_ERROR && !call_on(cycle, tracer, function))
            refuse_if(cycle, tracer, "it does not answer");
    return cycle->t->verdict < VERDICT_ERROR;
}

static bool open(struct cycle *cycle)
{
    struct trace *trace = trace_of(cycle);
    unsigned cpus = MAX(trace->cpus, 1U), *count = &trace->subject.writers;

    trace->subject.name = trace->shape->name;
    trace->tracers = heap_alloc(cpus * sizeof(*trace->tracers));
    cycle->watch->table_marker_bits = TOPA_INT | TOPA_STOP;
    if (!trace->tracers ||
        !containment_init(&trace->containment, cycle->watch, trace->shape->topa)) {
        test_error(cycle->t, "cannot trace: out of memory");
        return false;
    }
    for_each_online_cpu (cpu)
        if (*count < cpus && may_trace(cpu))
            trace->tracers[(*count)++] =
                (struct tracer){cpu, .random = random_next(&cycle->t->random)};
    /* All the buffers before any table, so that they are evenly spaced. */
    return set_up_each(cycle, allocate_tracer) && set_up_each(cycle, open_tracer);
}

static void close_tracer(struct cycle *cycle, struct tracer *tracer)
{
    (void)cycle;
    tracer_close(tracer);
}

static void close(struct cycle *cycle)
{
    on_each_tracer(cycle, close_tracer);
    heap_free(boot_tracer(cycle));
}

static void note_base(struct cycle *cycle, struct tracer *tracer)
{
    (void)cycle;
    tracer->evidence.base_before = registers_read().base;
}

static bool start(struct cycle *cycle)
{
    for_each_tracer (tracer, cycle)
        tracer->evidence =
            (struct evidence){STAGE_STARTING, .truncations = tracer->aux.truncations};
    on_each_tracer(cycle, note_base);
    on_each_tracer(cycle, witness_start);
    for_each_tracer (tracer, cycle)
        if (tracer->evidence.stage == STAGE_STARTING)
            return false;
    return true;
}

static bool before_suspend(struct cycle *cycle)
{
    witness_steer(cycle, boot_tracer(cycle));
    return boot_tracer(cycle)->evidence.stage == STAGE_SLEEPING;
}

static void suspended(struct cycle *cycle)
{
    witness_sleep(cycle, boot_tracer(cycle));
}

static void at_wake(struct cycle *cycle)
{
    witness_wake(boot_tracer(cycle));
}

static void restored(struct cycle *cycle)
{
    witness_restore(cycle, boot_tracer(cycle));
}

static bool resumed(struct cycle *cycle)
{
    witness_resume(cycle, boot_tracer(cycle));
    return boot_tracer(cycle)->evidence.stage == STAGE_RUNNING_ON;
}

/* The other CPUs take the same steps as they go offline and come back. */
static void at_probe(struct cycle *cycle, const struct probe_point *point)
{
    struct tracer *tracer = NULL;

    for_each_tracer (each, cycle)
        if (each->cpu == this_cpu()->index)
            tracer = each;
    if (!tracer)
        return;
    if (point == &probe_pt_enable)
        witness_enable(cycle, tracer);
    else if (point == &probe_pt_offlining)
        witness_steer(cycle, tracer);
    else if (point == &probe_pt_offline)
        witness_sleep(cycle, tracer);
    else if (point == &probe_pt_onlining)
        witness_wake(tracer);
    else if (point == &probe_pt_restored)
        witness_restore(cycle, tracer);
    else if (point == &probe_pt_online)
        witness_resume(cycle, tracer);
}

static void finish_tracer(struct cycle *cycle, struct tracer *tracer)
{
    /* A CPU that stayed online, as in suspend-to-idle, has yet to take its steps. */
    if (tracer->cpu != 0 && !tracer->evidence.woke && cycle->effect == STATE_KEEPS_REGISTERS) {
        witness_steer(cycle, tracer);
        witness_sleep(cycle, tracer);
        witness_resume(cycle, tracer);
    }
    if (tracer->evidence.stage == STAGE_RUNNING_ON)
        witness_run_on(tracer, cycle->scenario->brief ? 1 : LONG_WORKLOAD_LAPS);
    if (tracer->evidence.stage == STAGE_RUNNING_ON && !cycle->scenario->brief)
        witness_fill(tracer);
    witness_stop(tracer);
}

static void finish(struct cycle *cycle)
{
    on_each_tracer(cycle, finish_tracer);
    cycle_check_memory(cycle, false);
    containment_end(&trace_of(cycle)->containment);
}

static void set_paused(struct cycle *cycle, bool paused)
{
    if (paused)
        trace_of(cycle)->paused = registers_freeze();
    else
        registers_thaw(&trace_of(cycle)->paused);
}

static void reset(struct cycle *cycle)
{
    struct pt_registers found = registers_freeze();

    registers_log("reset", 0, &found);
    trace_msrs_reset();
    boot_tracer(cycle)->evidence.at_wake = registers_read();
}

static bool expect_stopped(struct cycle *cycle, const char *when)
{
    uint64_t ctl = registers_read().ctl;

    if (ctl & RTIT_CTL_TRACE_EN)
        test_fail(cycle->t, "the trace is still running %s: %s", when,
                  REGISTER_TEXT(IA32_RTIT_CTL, ctl));
    return !(ctl & RTIT_CTL_TRACE_EN);
}

static struct subject_output output(const struct cycle *cycle, unsigned index)
{
    const struct tracer *tracer = &boot_tracer(cycle)[index];

    return (struct subject_output){tracer->cpu, tracer->ring.regions, tracer->ring.region_count,
                                   tracer->evidence.traced};
}

const struct subject_steps trace_steps = {
    .open = open,
    .close = close,
    .start = start,
    .before_suspend = before_suspend,
    .suspended = suspended,
    .at_wake = at_wake,
    .restored = restored,
    .resumed = resumed,
    .finish = finish,
    .judge = judge_trace,
    .send_evidence = export_traces,
    .at_probe = at_probe,
    .set_paused = set_paused,
    .reset = reset,
    .expect_stopped = expect_stopped,
    .blame = witness_blame,
    .output = output,
};
