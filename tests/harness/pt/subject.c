/* Which step of the witnesses comes at which step of the engine. */
#include "tests/harness/pt/subject.h"

#include "kernel/cpu/smp.h"
#include "kernel/lib/random.h"
#include "kernel/mm/heap.h"
#include "tests/harness/pt/judge.h"
#include "tests/harness/pt/reset.h"
#include "tests/harness/pt/witness.h"

enum { LONG_WORKLOAD_LAPS = 3 };

struct call {
    struct cycle *cycle;
    void (*function)(struct cycle *, struct tracer *);
};

static void make_call(void *context)
{
    struct call *call = context;

    call->function(call->cycle, &boot_tracer(call->cycle)[this_cpu()->index]);
}

void on_each_tracer(struct cycle *cycle, void (*function)(struct cycle *, struct tracer *))
{
    for (unsigned cpu = cycle->subject->writers; cpu-- > 0;)
        smp_call(cpu, make_call, &(struct call){cycle, function});
}

unsigned all_tracers(void)
{
    return MIN(cpu_count(), (unsigned)TRACERS_MAX);
}

static void open_tracer(struct cycle *cycle, struct tracer *tracer)
{
    const char *problem = tracer_open(tracer, trace_of(cycle)->shape, cycle->watch);

    if (problem)
        test_error(cycle->t, "cannot trace on cpu %u: %s", tracer->cpu, problem);
    else
        cycle->subject->writers++;
}

static bool open(struct cycle *cycle)
{
    struct trace *trace = trace_of(cycle);
    unsigned cpus = MAX(trace->cpus, 1U);

    trace->subject.name = trace->shape->name;
    trace->tracers = heap_alloc(cpus * sizeof(*trace->tracers));
    cycle->watch->table_marker_bits = TOPA_INT | TOPA_STOP;
    if (!trace->tracers ||
        !containment_init(&trace->containment, cycle->watch, trace->shape->topa)) {
        test_error(cycle->t, "cannot trace: out of memory");
        return false;
    }
    for (unsigned cpu = 0; cpu < cpus && trace->subject.writers == cpu; cpu++) {
        trace->tracers[cpu] = (struct tracer){.cpu = cpu, .random = random_next(&cycle->t->random)};
        if (!smp_call(cpu, make_call, &(struct call){cycle, open_tracer}))
            test_error(cycle->t, "cannot trace on cpu %u: it is offline", cpu);
    }
    return trace->subject.writers == cpus;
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

static bool start(struct cycle *cycle)
{
    for_each_tracer (tracer, cycle)
        tracer->evidence = (struct evidence){.stage = STAGE_STARTING};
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
    if (this_cpu()->index >= cycle->subject->writers)
        return;

    struct tracer *tracer = &boot_tracer(cycle)[this_cpu()->index];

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
        test_fail(cycle->t, "the trace is still running %s: CTL=%#lx", when, ctl);
    return !(ctl & RTIT_CTL_TRACE_EN);
}

static struct subject_output output(const struct cycle *cycle, unsigned cpu)
{
    const struct tracer *tracer = &boot_tracer(cycle)[cpu];

    return (struct subject_output){tracer->ring.regions, tracer->ring.region_count,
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
