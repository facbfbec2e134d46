#include "tests/suspend/trial.h"

#include "kernel/options/options.h"
#include "kernel/record/recorder.h"
#include "tests/suspend/exhibits.h"
#include "tests/suspend/judge.h"
#include "tests/suspend/timing.h"

const struct scenario plain_s3;

void trial_announce(struct test *t, uint64_t number)
{
    test_context(t, "cycle %lu", number);
    record_cycle(number);
}

void trial_cycle(struct cycle *cycle, uint64_t number)
{
    struct test *t = cycle->t;

    cycle_run(cycle);
    judge_driver(cycle);
    t->traced_across_s3 |= window_slept(&cycle->window) && boot_tracer(cycle)->evidence.traced;
    log_evidence(cycle, !cycle->brief || !test_ok(t));
    timing_log(t, number, cycle->rig->shape.name, cycle->rig->tracer_count, &cycle->window);
}

static void run_cycles(struct test *t, struct rig *rig, const struct trial *trial)
{
    struct cycle cycle = {
        .t = t, .rig = rig, .scenario = trial->scenario, .context = trial->context};
    uint64_t number = 1;

    for (uint64_t round = 1; round <= options.cycles; round++)
        for (unsigned index = 0;; index++, number++) {
            if (t->verdict >= VERDICT_ERROR)
                return;
            trial_announce(t, number);
            if (trial->next_in_round ? !trial->next_in_round(&cycle, index) : index > 0)
                break;
            trial_cycle(&cycle, number);
            if (index == 0 && (round == 1 || round == options.cycles) && test_ok(t))
                export_traces(&cycle);
        }
}

void trial_run(struct test *t, const struct trial *trial)
{
    unsigned tracers = MAX(trial->tracers, 1U);
    struct rig *rig = rig_create(t, tracers);

    if (!rig)
        return;
    if (rig_equip(rig, t, trial->shape, tracers)) {
        run_cycles(t, rig, trial);
        watch_log_coverage(rig->watch);
        test_pass(t);
    }
    rig_destroy(rig);
}

static void summarize_control(const struct cycle *cycle)
{
    const struct damage_list *stray = &cycle->window.damage.by_trace;
    struct text where = TEXT(TEST_TEXT_MAX);
    const char *what = "wrote its trace outside its buffer";

    if (stray->zones & BIT(ZONE_PAGE_ZERO))
        what = "overwrote physical page 0";
    else if (!boot_tracer(cycle)->evidence.at_misdirection.base)
        what = "took physical page 0 for its table and wrote where that pointed";
    text_add_damage(&where, stray);
    test_summary(cycle->t, "After %s, the unfixed driver (%s) %s, and was caught: %s.",
                 window_slept(&cycle->window) ? "the sleep" : "a reset of its registers",
                 cycle->rig->shape.description, what, where.data);
}

void trial_run_control(struct test *t, const struct trace_shape *shape,
                       const struct scenario *scenario)
{
    struct rig *rig = rig_create(t, 1);
    struct cycle cycle = {.t = t, .rig = rig, .scenario = scenario};
    uint64_t removed = options.without;

    if (!rig)
        return;
    if (rig_equip(rig, t, shape, 1)) {
        options.without |= BIT(SAFEGUARD_SYSCORE);
        cycle_run(&cycle);
        options.without = removed;
        judge_control(&cycle);
        log_evidence(&cycle, true);
        summarize_control(&cycle);
        test_pass(t);
    }
    rig_destroy(rig);
}
