/*
 * The paths that need no S3, and so also run on machines that lack it. None counts as an S3 pass.
 *
 * Hazard:   a sleep that is abandoned half-way leaves the trace stopped; suspend-to-idle stops it
 *           for no reason; or the restart fails as it would after S3.
 * Stimulus: a callback that refuses, at each place in the chain; firmware that does not sleep;
 *           suspend-to-idle; and the whole chain with the trace MSRs put to their reset values by
 *           software, which shows the driver at work but nothing of what the platform does.
 * Failure:  as in modes.c, or a callback that ran when it should not have.
 */
#include "kernel/cpu/saved_state.h"
#include "kernel/options/options.h"
#include "kernel/power/syscore.h"
#include "tests/suspend/trial.h"
#include "tests/suspend/witness.h"

/* The cycle, for callbacks that take no argument. */
static struct cycle *current;

static void stay_up(unsigned seconds, struct text *error)
{
    (void)seconds;
    text_add(error, "the platform refused");
}

static void expect_abandoned(struct cycle *cycle, const struct platform_sleep_ops *ops)
{
    struct text why = TEXT(TEST_TEXT_MAX);

    test_step(cycle->t, "starting a sleep that will be abandoned");
    if (sleep_through(ops, options.sleep, &why))
        test_fail(cycle->t, "a sleep that was refused counted as one");
}

static bool refuse(void)
{
    witness_sleep(current, boot_tracer(current));
    return false;
}

static void must_not_resume(void)
{
    test_fail(current->t, "the callback that refused was resumed");
}

static void must_not_enter(unsigned seconds, struct text *error)
{
    test_fail(current->t, "the sleep went on after a callback refused");
    stay_up(seconds, error);
}

/* The context is the member in front of which the refuser goes, or NULL for the chain's end. */
static void go_down_and_be_refused(struct cycle *cycle)
{
    struct syscore_ops refuser = {.name = "refuser", .suspend = refuse, .resume = must_not_resume};

    current = cycle;
    if (cycle->context)
        syscore_register_before(&refuser, cycle->context);
    else
        syscore_register(&refuser);
    expect_abandoned(cycle, &(struct platform_sleep_ops){.enter = must_not_enter});
    syscore_unregister(&refuser);
}

static bool next_place_in_chain(struct cycle *cycle, unsigned index)
{
    if (index > 0 && !cycle->context)
        return false;
    cycle->context = syscore_next(index > 0 ? cycle->context : NULL);
    return true;
}

/* In normal mode, so that the trace goes on only if the APIC and its PMI came back too. */
static void rollback(struct test *t)
{
    static const struct scenario scenario = {go_down_and_be_refused, .keeps_registers = true};

    trial_run(t, &(struct trial){&normal_topa, &scenario, .next_in_round = next_place_in_chain});
}

/* Everything of S3, _PTS and _WAK too, but the write that would cut the power. */
static void go_down_without_power_off(struct cycle *cycle)
{
    struct platform_sleep_ops ops = *sleep_platform();

    ops.enter = stay_up;
    expect_abandoned(cycle, &ops);
}

static void refused(struct test *t)
{
    static const struct scenario scenario = {go_down_without_power_off, .keeps_registers = true};

    trial_run(t, &(struct trial){.shape = &snapshot_topa, .scenario = &scenario});
}

static bool must_not_suspend(void)
{
    test_fail(current->t, "suspend-to-idle ran a syscore callback");
    return true;
}

static void go_idle(struct cycle *cycle)
{
    struct syscore_ops spy = {.name = "spy", .suspend = must_not_suspend};

    current = cycle;
    test_step(cycle->t, "entering suspend-to-idle");
    syscore_register(&spy);
    sleep_to_idle(options.sleep);
    syscore_unregister(&spy);
}

/* Ticks are traced all through the idle time, so the ring is marked and judged at its end. */
static void judge_after_idle(struct cycle *cycle, const struct probe_point *point)
{
    struct tracer *tracer = boot_tracer(cycle);

    if (point != &probe_idle_left)
        return;
    if (tracer->evidence.enables != 1 || registers_read().ctl != tracer->evidence.running.ctl)
        test_fail(cycle->t, "the trace was stopped in suspend-to-idle: CTL=%#lx after %u starts",
                  registers_read().ctl, tracer->evidence.enables);
    witness_steer(cycle, tracer);
    witness_sleep(cycle, tracer);
    witness_resume(cycle, tracer);
}

static void idle(struct test *t)
{
    static const struct scenario scenario = {go_idle, .keeps_registers = true,
                                             .at_probe = judge_after_idle};

    trial_run(t, &(struct trial){.shape = &snapshot_topa, .scenario = &scenario});
    test_summary(t, "The trace went on through suspend-to-idle. That is not S3.");
}

static void reset_and_wake(unsigned seconds, struct text *error)
{
    (void)seconds;
    (void)error;
    registers_reset();
    cpu_wake_entry();
}

static void go_through_software_reset(struct cycle *cycle)
{
    sleep_or_error(cycle->t, &(struct platform_sleep_ops){.enter = reset_and_wake});
}

static const struct scenario software_reset = {.go_down = go_through_software_reset};

static void control_soft_reset(struct test *t)
{
    trial_run_control(t, &snapshot_topa, &software_reset);
}

static void soft_reset(struct test *t)
{
    trial_run(t, &(struct trial){.shape = &snapshot_topa, .scenario = &software_reset});
    test_summary(t, "The driver restored trace registers that software had put to their reset "
                    "values. The machine did not sleep, so this says nothing of S3.");
}

TEST(control_soft_reset, 111, "suspend.control-soft-reset",
     "the unfixed driver must be caught when software resets the trace MSRs; no S3",
     .needs = NEED_PT | NEED_TOPA);
TEST(refused, 170, "suspend.refused", "the trace goes on after a sleep that firmware refuses",
     .needs = NEED_S3 | NEED_PT | NEED_TOPA, .control = "suspend.control-topa");
TEST(rollback, 170, "suspend.rollback",
     "the trace goes on after a suspend callback fails, at each place in the chain",
     .needs = NEED_PT | NEED_TOPA, .control = "suspend.control-soft-reset");
TEST(idle, 170, "suspend.idle", "suspend-to-idle runs no syscore callback, and the trace goes on",
     .needs = NEED_PT | NEED_TOPA, .control = "suspend.control-soft-reset");
TEST(soft_reset, 170, "suspend.soft-reset",
     "the syscore chain restores trace MSRs that software reset; never an S3 pass",
     .needs = NEED_PT | NEED_TOPA, .control = "suspend.control-soft-reset");
