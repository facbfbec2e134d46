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
#include "tests/suspend/exhibits.h"
#include "tests/suspend/judge.h"
#include "tests/suspend/quiet.h"
#include "tests/suspend/soak_plan.h"
#include "tests/suspend/timing.h"
#include "tests/suspend/trial.h"

enum { PROGRESS_EVERY = 100, TRACES_SENT = 8 };

static const struct {
    const struct trace_shape *shape;
    unsigned needs;
} modes[] = {
    [MODE_OFF] = {&pt_off_shape, 0},
    [MODE_SNAPSHOT_SINGLE] = {&snapshot_single, NEED_PT | NEED_SINGLE_RANGE},
    [MODE_SNAPSHOT_TOPA] = {&snapshot_topa, NEED_PT | NEED_TOPA},
    [MODE_NORMAL_TOPA] = {&normal_topa, NEED_PT | NEED_TOPA},
};

struct soak {
    struct test *t;
    struct rig *rig;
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

static void run_quiet(struct soak *soak, uint64_t number)
{
    struct window window;

    quiet_cycle(soak->t, soak->rig, &window);
    judge_unexplained(soak->t, &window);
    timing_log(soak->t, number, pt_off_shape.name, 0, &window);
}

static void run_traced(struct soak *soak, uint64_t number, uint64_t position)
{
    struct cycle cycle = {soak->t, soak->rig, &plain_s3, .position = position, .brief = true};

    trial_cycle(&cycle, number);
    if (test_ok(soak->t) && soak->traced++ < TRACES_SENT)
        export_traces(&cycle);
}

static void run_cycle(struct soak *soak, uint64_t number)
{
    struct soak_cycle plan = soak_plan(&options, number, soak->modes, soak->cpus);
    struct trace_shape shape = *modes[plan.mode].shape;

    shape.region_size = plan.region_size;
    shape.region_count = plan.region_count;
    shape.regions_per_table = plan.regions_per_table;
    soak->t->random = options.seed + number; /* the workload replays too */
    trial_announce(soak->t, number);
    log_replay(number, &plan);
    if (soak->done)
        linger(options.awake * 1000 + plan.linger_ms);
    if (!rig_equip(soak->rig, soak->t, &shape, plan.tracers))
        return;
    if (plan.mode == MODE_OFF)
        run_quiet(soak, number);
    else
        run_traced(soak, number, plan.position);
    soak->asleep_s += last_wake().timed ? last_wake().seconds : options.sleep;
    soak->done++;
}

/* With no buffers, so that two lines can be compared. */
static void log_progress(struct soak *soak, uint64_t number, uint64_t last)
{
    rig_equip(soak->rig, soak->t, &pt_off_shape, 0);
    log_note("progress: cycle=%lu of=%lu elapsed_s=%lu heap_used=%zu free=%lu", number, last,
             elapsed_s(soak), heap_used_bytes(), page_free_bytes());
}

static void run_cycles(struct soak *soak, uint64_t last)
{
    for (uint64_t number = options.first; test_ok(soak->t); number++) {
        run_cycle(soak, number);

        bool ends = number == last || (options.duration && elapsed_s(soak) >= options.duration);

        if (ends || soak->done == 1 || number % PROGRESS_EVERY == 0)
            log_progress(soak, number, last);
        if (ends)
            return;
    }
}

static void soak(struct test *t)
{
    struct soak soak = {.t = t, .cpus = MIN(cpu_count(), (unsigned)RIG_TRACERS_MAX)};
    uint64_t last = last_soak_cycle();

    for (enum soak_mode mode = MODE_OFF; mode < ARRAY_SIZE(modes); mode++)
        soak.modes |= unmet_need(modes[mode].needs) ? 0 : BIT(mode);
    if (options.mode != MODE_ANY && !(soak.modes & BIT(options.mode)))
        return test_skip(t, "%s", unmet_need(modes[options.mode].needs));
    if (options.first > last)
        return test_error(t, "first=%lu is after the last cycle, cycles=%lu", options.first, last);
    soak.rig = rig_create(t, soak.cpus);
    if (!soak.rig)
        return;
    soak.start_ns = clock_now_ns();
    run_cycles(&soak, last);
    watch_log_coverage(soak.rig->watch);
    if (!soak.traced && options.mode != MODE_OFF)
        test_skip(t, "the seed chose PT off for every cycle; ask for more with cycles=");
    test_summary(
        t, "The soak slept %lu times, %lu of them with a trace running, and found nothing wrong.",
        soak.done, soak.traced);
    test_pass(t);
    rig_destroy(soak.rig);
}

TEST(soak, 180, "suspend.soak", "many sleeps, with seeded modes, buffers, offsets and CPUs",
     .needs = NEED_S3 | NEED_PT | NEED_TOPA, .control = "suspend.control-topa",
     .sleeps = SLEEPS_IN_A_SOAK, .selection = SELECT_BY_NAME);
