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
#include "kernel/options/options.h"
#include "kernel/power/syscore.h"
#include "tests/harness/pt/subject.h"

static bool refuser_resumed;

/* The chain never reaches the probe point that follows it, so the subject takes that step here. */
static bool refuse(void)
{
    probe(&probe_sleep_suspended);
    return false;
}

static void note_resume(void)
{
    refuser_resumed = true;
}

static void must_not_enter(void *t)
{
    test_fail(t, "the sleep went on after a callback refused");
}

static bool expect_abandoned(struct test *t, bool slept)
{
    if (slept)
        test_fail(t, "a sleep that was refused counted as one");
    return true;
}

static bool enter_with_refuser(struct cycle *cycle, struct text *why)
{
    struct syscore_ops refuser = {.name = "refuser", .suspend = refuse, .resume = note_resume};
    struct syscore_ops *member = syscore_next(NULL);
    const uint64_t *places = cycle->context;

    refuser_resumed = false;
    /* In front of each member of the chain in turn, and then at its end. */
    for (uint64_t place = (cycle->number - 1) % *places; place; place--)
        member = syscore_next(member);
    if (member)
        syscore_register_before(&refuser, member);
    else
        syscore_register(&refuser);

    bool slept = sleep_in_software(must_not_enter, cycle->t, why);

    syscore_unregister(&refuser);
    if (refuser_resumed)
        test_fail(cycle->t, "the callback that refused was resumed");
    return expect_abandoned(cycle->t, slept);
}

/* In normal mode, so that the trace goes on only if the APIC and its PMI came back too. */
static void rollback(struct test *t)
{
    static const struct sleep_state state = {"rollback", "a sleep that a callback will refuse",
                                             STATE_KEEPS_REGISTERS, .enter = enter_with_refuser};
    uint64_t places = 1;

    for (struct syscore_ops *member = NULL; (member = syscore_next(member));)
        places++;
    sleep_test(t, &state, TRACE(&normal_topa),
               &(struct scenario){&places, .last_cycle = options.cycles * places});
}

static void stay_up(unsigned seconds, struct text *error)
{
    (void)seconds;
    text_add(error, "the platform refused");
}

/* Everything of S3, _PTS and _WAK too, but the write that would cut the power. */
static bool enter_without_power_off(struct cycle *cycle, struct text *why)
{
    struct platform_sleep_ops ops = *sleep_platform();

    ops.enter = stay_up;
    return expect_abandoned(cycle->t, sleep_through(&ops, options.sleep, why));
}

static void refused(struct test *t)
{
    static const struct sleep_state state = {"refused", "a sleep that firmware will refuse",
                                             STATE_KEEPS_REGISTERS, .unavailable = s3_unavailable,
                                             .enter = enter_without_power_off};

    sleep_test(t, &state, TRACE(&snapshot_topa), NULL);
}

static void expect_never_stopped(struct cycle *cycle, const struct probe_point *point)
{
    const struct evidence *e = &boot_tracer(cycle)->evidence;

    if (point == &probe_idle_left && (e->enables != 1 || registers_read().ctl != e->running.ctl))
        test_fail(cycle->t, "the trace was stopped in suspend-to-idle: CTL=%#lx after %u starts",
                  registers_read().ctl, e->enables);
}

static void idle(struct test *t)
{
    sleep_test(t, &state_idle, TRACE(&snapshot_topa),
               &(struct scenario){.at_probe = expect_never_stopped});
    test_summary(t, "The trace went on through suspend-to-idle. That is not S3.");
}

static void control_soft_reset(struct test *t)
{
    sleep_test(t, &state_soft_reset, TRACE(&snapshot_topa), UNFIXED_DRIVER);
}

static void soft_reset(struct test *t)
{
    sleep_test(t, &state_soft_reset, TRACE(&snapshot_topa), NULL);
    test_summary(t, "The driver restored trace registers that software had put to their reset "
                    "values. The machine did not sleep, so this says nothing of S3.");
}

TEST(control_soft_reset, 111, "suspend.control-soft-reset",
     "the unfixed driver must be caught when software resets the trace MSRs; no S3",
     .needs = NEED_PT | NEED_TOPA);
TEST(refused, 170, "suspend.refused", "the trace goes on after a sleep that firmware refuses",
     .needs = NEED_SLEEP | NEED_PT | NEED_TOPA, .control = "suspend.control-topa");
TEST(rollback, 170, "suspend.rollback",
     "the trace goes on after a suspend callback fails, at each place in the chain",
     .needs = NEED_PT | NEED_TOPA, .control = "suspend.control-soft-reset");
TEST(idle, 170, "suspend.idle", "suspend-to-idle runs no syscore callback, and the trace goes on",
     .needs = NEED_PT | NEED_TOPA, .control = "suspend.control-soft-reset");
TEST(soft_reset, 170, "suspend.soft-reset",
     "the syscore chain restores trace MSRs that software reset; never an S3 pass",
     .needs = NEED_PT | NEED_TOPA, .control = "suspend.control-soft-reset");
