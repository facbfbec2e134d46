/*
 * Hazard:   a failure that comes once in a thousand sleeps, or only with one shape of buffer.
 * Stimulus: many cycles, each with a seeded mode, buffer, offset, set of CPUs and time awake.
 * Failure:  as in modes.c. The soak stops at the first, and the log says how to replay that cycle.
 */
#include "drivers/acpi/wake.h"
#include "kernel/cpu/smp.h"
#include "kernel/log/log.h"
#include "kernel/mm/heap.h"
#include "kernel/mm/page.h"
#include "kernel/sched/thread.h"
#include "kernel/time/watchdog.h"
#include "tests/harness/needs.h"
#include "tests/harness/pt/subject.h"
#include "tests/suspend/soak_plan.h"

enum { PROGRESS_EVERY = 100, MOST_TRACERS = 64 };

/* The largest buffer that the options allow, with its tables, guards and two copies. */
#define ROOM_PER_TRACER (2 * MIB + 256 * KIB)

static const struct {
    const struct trace_shape *shape;
    unsigned needs;
} modes[] = {
    [MODE_OFF] = {&(const struct trace_shape){.name = "off"}, 0},
    [MODE_SNAPSHOT_SINGLE] = {&snapshot_single, NEED_PT | NEED_SINGLE_RANGE},
    [MODE_SNAPSHOT_TOPA] = {&snapshot_topa, NEED_PT | NEED_TOPA},
    [MODE_NORMAL_TOPA] = {&normal_topa, NEED_PT | NEED_TOPA},
};

struct soak {
    struct trace trace;
    struct trace_shape shape;
    struct soak_cycle plan;
    unsigned modes, cpus;
    uint64_t done, traced;
    uint64_t start_ns, asleep_s;
};

static uint64_t elapsed_s(const struct soak *soak)
{
    return (clock_now_ns() - soak->start_ns) / SECOND + soak->asleep_s;
}

static void linger(uint64_t ms)
{
    for (uint64_t step; ms; ms -= step) {
        step = MIN(ms, UINT64_C(1000));
        thread_sleep(step * MILLISECOND);
        watchdog_feed();
    }
}

static void log_replay(uint64_t number, const struct soak_cycle *plan)
{
    log_note("replay: tests=suspend.soak seed=%lu first=%lu cycles=%lu mode=%s regions=%zu "
             "region_size=%luk offset=%#lx tracers=%u",
             options.seed, number, number, modes[plan->mode].shape->name, plan->region_count,
             plan->region_size / KIB, plan->position, plan->tracers);
}

static void plan_cycle(struct cycle *cycle)
{
    struct soak *soak = cycle->context;
    struct soak_cycle plan = soak_plan(&options, cycle->number, soak->modes, soak->cpus);

    soak->plan = plan;
    cycle->t->random = options.seed + cycle->number; /* the workload replays too */
    if (!cycle->terse)
        log_replay(cycle->number, &plan);
    if (soak->done)
        linger(options.awake * 1000 + plan.linger_ms);
    else
        soak->start_ns = clock_now_ns();
    if (plan.mode == MODE_OFF)
        return;
    soak->shape = *modes[plan.mode].shape;
    soak->shape.region_size = plan.region_size;
    soak->shape.region_count = plan.region_count;
    soak->shape.regions_per_table = plan.regions_per_table;
    soak->trace = (struct trace){
        {.steps = &trace_steps}, &soak->shape, plan.tracers, .position = plan.position};
    cycle->sends_evidence = soak->traced++ < options.soak_traces;
    cycle_change_subject(cycle, &soak->trace.subject);
}

static void count_cycle(struct cycle *cycle)
{
    struct soak *soak = cycle->context;
    struct wake wake = cycle->record.times.wake;

    soak->asleep_s += wake.timed ? wake.seconds : options.sleep;
    soak->done++;
    if (options.duration && elapsed_s(soak) >= options.duration)
        cycle->last = cycle->number;
}

static void end_cycle(struct cycle *cycle)
{
    struct soak *soak = cycle->context;

    cycle_change_subject(cycle, NULL); /* with no buffers, two `progress:` lines can be compared */
    if (cycle->number == cycle->last || soak->done == 1 || cycle->number % PROGRESS_EVERY == 0)
        log_note("progress: cycle=%lu of=%lu elapsed_s=%lu heap_used=%zu free=%lu", cycle->number,
                 last_soak_cycle(), elapsed_s(soak), heap_used_bytes(), page_free_bytes());
    if (test_ok(cycle->t))
        return;
    cycle->last = cycle->number;
    if (cycle->terse)
        log_replay(cycle->number, &soak->plan);
}

static void soak(struct test *t)
{
    struct soak soak = {.cpus = MIN(all_tracers(), (unsigned)MOST_TRACERS)};
    struct scenario scenario = {
        .context = &soak,
        .first_cycle = options.first,
        .last_cycle = last_soak_cycle(),
        .spare_bytes = soak.cpus * ROOM_PER_TRACER,
        .brief = true,
        .before_cycle = plan_cycle,
        .judge = count_cycle,
        .after_cycle = end_cycle,
    };

    for (enum soak_mode mode = MODE_OFF; mode < ARRAY_SIZE(modes); mode++)
        soak.modes |= unmet_need(modes[mode].needs) ? 0 : BIT(mode);
    if (options.mode != MODE_ANY && !(soak.modes & BIT(options.mode)))
        return test_skip(t, "%s", unmet_need(modes[options.mode].needs));
    if (options.first > scenario.last_cycle)
        return test_error(t, "first=%lu is after the last cycle, cycles=%lu", options.first,
                          scenario.last_cycle);
    sleep_test(t, chosen_state(), NULL, &scenario);
    if (!soak.traced && options.mode != MODE_OFF)
        test_skip(t, "the seed chose PT off for every cycle; ask for more with cycles=");
    test_summary(t,
                 "The soak slept %lu times, %lu of them with a trace running, and no check failed.",
                 soak.done, soak.traced);
}

TEST(soak, 180, "suspend.soak", "many sleeps, with seeded modes, buffers, offsets and CPUs",
     .needs = NEED_SLEEP | NEED_PT | NEED_TOPA, .control = "suspend.control-topa",
     .sleeps = SLEEPS_IN_A_SOAK, .selection = SELECT_BY_NAME);
