/* Which step of the witnesses comes at which point of a sleep. */
#include "kernel/cpu/cpu.h"
#include "tests/suspend/timing.h"
#include "tests/suspend/witness.h"

enum { LONG_WORKLOAD_LAPS = 3 };

/* The boot CPU goes down through the syscore chain, and every other one by going offline. */
static void call_witness(struct cycle *cycle, struct tracer *tracer,
                         const struct probe_point *point)
{
    if (point == &probe_pt_enable)
        witness_enable(cycle, tracer);
    else if (point == &probe_sleep_quiesced || point == &probe_pt_offlining)
        witness_steer(cycle, tracer);
    else if (point == &probe_sleep_suspended || point == &probe_pt_offline)
        witness_sleep(cycle, tracer);
    else if (point == &probe_wake_first || point == &probe_pt_onlining)
        witness_wake(tracer);
    else if (point == &probe_wake_restored || point == &probe_pt_restored)
        witness_restore(cycle, tracer);
    else if (point == &probe_sleep_resumed || point == &probe_pt_online)
        witness_resume(cycle, tracer);
}

static void at_probe(const struct probe_point *point, void *context)
{
    struct cycle *cycle = context;
    const struct scenario *scenario = cycle->scenario;
    unsigned cpu = this_cpu()->index;
    bool scenario_first = point == &probe_sleep_resumed;
    bool has_hook = cpu == 0 && scenario->at_probe;

    if (cpu >= cycle->rig->tracer_count)
        return;

    struct tracer *tracer = &cycle->rig->tracers[cpu];
    uint64_t entered = timing_pause();

    if (has_hook && scenario_first)
        scenario->at_probe(cycle, point);
    call_witness(cycle, tracer, point);
    if (point == &probe_sleep_quiesced && scenario->before_suspend &&
        tracer->evidence.stage == STAGE_SLEEPING)
        scenario->before_suspend(cycle);
    if (has_hook && !scenario_first)
        scenario->at_probe(cycle, point);
    timing_go_on(entered);
}

static void start(struct tracer *tracer, void *cycle)
{
    witness_start(cycle, tracer);
}

static void finish(struct tracer *tracer, void *context)
{
    struct cycle *cycle = context;

    if (tracer->evidence.stage == STAGE_RUNNING_ON)
        witness_run_on(tracer, cycle->brief ? 1 : LONG_WORKLOAD_LAPS);
    witness_stop(tracer);
}

static bool all_started(const struct rig *rig)
{
    for (unsigned cpu = 0; cpu < rig->tracer_count; cpu++)
        if (rig->tracers[cpu].evidence.stage == STAGE_STARTING)
            return false;
    return true;
}

void cycle_run(struct cycle *cycle)
{
    const struct scenario *scenario = cycle->scenario;
    struct rig *rig = cycle->rig;

    for (unsigned cpu = 0; cpu < rig->tracer_count; cpu++)
        rig->tracers[cpu].evidence = (struct evidence){.stage = STAGE_STARTING};
    window_open(&cycle->window);
    probe_listen(at_probe, cycle);
    rig_on_each_cpu(rig, start, cycle);
    timing_start();
    if (all_started(rig) && scenario->go_down)
        scenario->go_down(cycle);
    else if (all_started(rig))
        sleep_or_error(cycle->t, sleep_platform());
    if (scenario->after_sleep && boot_tracer(cycle)->evidence.stage == STAGE_RUNNING_ON)
        scenario->after_sleep(cycle);
    rig_on_each_cpu(rig, finish, cycle);
    probe_listen(NULL, NULL);
    witness_memory(cycle, true);
    containment_end(&rig->containment);
    window_close(&cycle->window, cycle->t, rig);
}
