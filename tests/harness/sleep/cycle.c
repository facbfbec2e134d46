/* One cycle: which step comes at which point of a sleep. */
#include "tests/harness/sleep/cycle.h"

#include "kernel/cpu/cpu.h"
#include "kernel/cpu/x86.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/power/syscore.h"

bool cycle_slept(const struct cycle *cycle)
{
    return sleep_count() != cycle->record.start.sleeps;
}

void cycle_check_memory(struct cycle *cycle, bool deep)
{
    watch_check(cycle->watch, deep, cycle->subject->steps->blame, cycle, &cycle->record.awake);
}

static void check_before_sleep(struct cycle *cycle)
{
    SUBJECT_STEP(cycle, set_paused, true);
    cycle_check_memory(cycle, true);
    SUBJECT_STEP(cycle, set_paused, false);
}

static void check_at_wake(struct cycle *cycle)
{
    SUBJECT_STEP(cycle, set_paused, true);
    watch_check(cycle->watch, true, NULL, NULL, &cycle->record.asleep);
    INJECT(INJECT_SCRIBBLE, watch_scribble(cycle->watch));
    if (cycle->number == 1)
        INJECT(INJECT_SCRIBBLE_ONCE, watch_scribble(cycle->watch));
    SUBJECT_STEP(cycle, set_paused, false);
}

static void take_step(struct cycle *cycle, const struct probe_point *point)
{
    if (point == &probe_sleep_quiesced) {
        if (SUBJECT_PASSES(cycle, before_suspend))
            HOOK(cycle->scenario, before_suspend, cycle);
    } else if (point == &probe_sleep_suspended) {
        check_before_sleep(cycle);
        SUBJECT_STEP(cycle, suspended);
    } else if (point == &probe_wake_first) {
        SUBJECT_STEP(cycle, at_wake);
    } else if (point == &probe_wake_restored) {
        check_at_wake(cycle);
        SUBJECT_STEP(cycle, restored);
    } else if (point == &probe_sleep_resumed) {
        HOOK(cycle->scenario, at_probe, cycle, point);
        cycle->record.resumed_well = SUBJECT_PASSES(cycle, resumed);
        return;
    }
    HOOK(cycle->scenario, at_probe, cycle, point);
}

static void at_probe(const struct probe_point *point, void *context)
{
    struct cycle *cycle = context;
    uint64_t paused = timing_pause();

    SUBJECT_STEP(cycle, at_probe, point);
    if (this_cpu()->index == 0) {
        take_step(cycle, point);
        HOOK(cycle->state, at_probe, cycle, point);
    }
    timing_go_on(paused);
}

static bool refuse(void)
{
    return false;
}

void cycle_sleep(struct cycle *cycle)
{
    struct syscore_ops refuser = {.name = "inject=refuse-suspend", .suspend = refuse};
    struct text step = TEXT(64), why = TEXT(TEST_TEXT_MAX);

    text_add(&step, "entering %s", cycle->state->title);
    test_step(cycle->t, step.data);
    INJECT(INJECT_REFUSE_SUSPEND, syscore_register(&refuser));

    bool entered = cycle->state->enter(cycle, &why);

    INJECT(INJECT_REFUSE_SUSPEND, syscore_unregister(&refuser));
    if (!entered)
        return test_error(cycle->t, "%s: %s",
                          cycle_slept(cycle) ? "the sleep cannot be judged"
                                             : "the machine did not sleep",
                          why.data);
    if (cycle->state->effect != STATE_ENDS_SUBJECT) /* a shutdown or a crash is no sleep */
        totals_add_state(cycle->state);
    if (cycle->terse)
        log_step("cycle %lu: awake", cycle->number);
    else
        test_step(cycle->t, "awake again");
}

static struct moment moment_now(void)
{
    return (struct moment){read_tsc(), sleep_count(), announced_resets};
}

void cycle_run(struct cycle *cycle)
{
    HOOK(cycle->state, before_cycle, cycle);
    cycle->effect = cycle->state->effect;
    cycle->record.start = moment_now();
    cycle->record.resumed_well = false;
    damage_clear(&cycle->record.awake);
    damage_clear(&cycle->record.asleep);
    probe_listen(at_probe, cycle);

    bool started = SUBJECT_PASSES(cycle, start);

    timing_start();
    if (started && cycle->scenario->around_sleep)
        cycle->scenario->around_sleep(cycle);
    else if (started)
        cycle_sleep(cycle);
    timing_end(&cycle->record.times, cycle_slept(cycle));
    if (cycle->record.resumed_well)
        HOOK(cycle->scenario, after_sleep, cycle);
    SUBJECT_STEP(cycle, finish);
    probe_listen(NULL, NULL);
    cycle_check_memory(cycle, true);
    cycle->record.end = moment_now();
    totals_add_cycle(cycle);
}
