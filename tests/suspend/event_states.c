/*
 * Hazard:   resume restarts whatever suspend found, but the event may by then be scheduled out,
 *           throttled or paused, and each of those has its own way of being started again.
 * Stimulus: put the event in that state before or between the callbacks, and sleep in S3.
 * Failure:  a trace where none is due, a start with the reset registers, or a second start.
 */
#include "kernel/cpu/x86.h"
#include "tests/harness/pt/subject.h"

static struct event *event_of(struct cycle *cycle)
{
    return &boot_tracer(cycle)->event;
}

static bool is_resuming(struct cycle *cycle, const struct probe_point *point)
{
    return point == &probe_sleep_resumed && boot_tracer(cycle)->evidence.stage == STAGE_RESUMING;
}

static bool trace_en(void)
{
    return registers_read().ctl & RTIT_CTL_TRACE_EN;
}

static void schedule_out_between_callbacks(struct cycle *cycle, const struct probe_point *point)
{
    if (point == &probe_sleep_suspended)
        event_schedule_out(event_of(cycle));
}

static void inactive(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_topa, .stays_off = true),
               &(struct scenario){.at_probe = schedule_out_between_callbacks});
}

static void disable(struct cycle *cycle)
{
    event_disable(event_of(cycle));
}

static void expect_untouched_registers(struct cycle *cycle, const struct probe_point *point)
{
    struct pt_registers *restored = cycle->context, now = registers_read();

    if (point == &probe_wake_restored)
        *restored = now;
    if (is_resuming(cycle, point) && (now.ctl != restored->ctl || now.base != restored->base))
        test_fail(cycle->t,
                  "with no event, resume left CTL=%#lx OUTPUT_BASE=%#lx, not %#lx and %#lx",
                  now.ctl, now.base, restored->ctl, restored->base);
}

static void no_event(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_topa, .stays_off = true),
               &(struct scenario){&(struct pt_registers){0}, .before_suspend = disable,
                                  .at_probe = expect_untouched_registers});
}

static void throttle(struct cycle *cycle)
{
    event_set_throttled(event_of(cycle), true);
}

/* Resume has restarted the event, since it is still active. */
static void unthrottle_after_resume(struct cycle *cycle, const struct probe_point *point)
{
    const struct evidence *e = &boot_tracer(cycle)->evidence;
    unsigned enables = e->enables;

    if (!is_resuming(cycle, point))
        return;

    bool was_running = trace_en();

    event_set_throttled(event_of(cycle), false);
    if (was_running && e->enables != enables)
        test_fail(cycle->t, "TraceEn was set a second time, at offset %#lx", e->enable_position);
}

static void throttled(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_topa),
               &(struct scenario){.before_suspend = throttle, .at_probe = unthrottle_after_resume});
}

/* Traces with no reader, until the PMI for a full buffer has left TraceEn clear. */
static void fill_buffer(struct tracer *tracer)
{
    for (size_t traced = 0; trace_en() && traced < 4 * aux_size(&tracer->aux); traced += KIB)
        tracer_run(tracer, KIB);
}

static void race_second_start(struct cycle *cycle, const struct probe_point *point)
{
    bool *in_second_start = cycle->context;

    if (point == &probe_sleep_suspended)
        throttle(cycle);
    if (point == &probe_pt_enable && *in_second_start) {
        *in_second_start = false;
        fill_buffer(boot_tracer(cycle));
    }
}

/* The buffer fills inside the second start if that gets as far as TraceEn, and else after it. */
static void unthrottle_and_fill(struct cycle *cycle)
{
    struct tracer *tracer = boot_tracer(cycle);
    bool *in_second_start = cycle->context;

    irq_disable();
    tracer->reading = false;
    *in_second_start = true;
    event_set_throttled(&tracer->event, false);
    if (*in_second_start) {
        *in_second_start = false;
        fill_buffer(tracer);
    }

    struct pt_registers now = registers_read();

    if (now.ctl & RTIT_CTL_TRACE_EN)
        test_fail(cycle->t, "TraceEn is set with the buffer full of unread data: %s",
                  REGISTERS_TEXT(&now));
    irq_work_flush();
    tracer_start(tracer);
    irq_enable();
}

static void throttled_race(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&normal_topa),
               &(struct scenario){&(bool){false}, .at_probe = race_second_start,
                                  .after_sleep = unthrottle_and_fill});
}

static void pause(struct cycle *cycle)
{
    event_set_paused(event_of(cycle), true);
}

static void unpause_after_resume(struct cycle *cycle, const struct probe_point *point)
{
    if (is_resuming(cycle, point) && trace_en())
        test_fail(cycle->t, "resume set TraceEn for a paused event");
    if (point == &probe_sleep_resumed)
        event_set_paused(event_of(cycle), false);
}

static void paused(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_topa),
               &(struct scenario){.before_suspend = pause, .at_probe = unpause_after_resume});
}

TEST(inactive, 150, "suspend.inactive",
     "an event that is scheduled out between the callbacks stays off", TOPA_ACROSS_SLEEP);
TEST(no_event, 150, "suspend.no-event", "with no event, the callbacks touch no trace register",
     TOPA_ACROSS_SLEEP);
TEST(throttled, 150, "suspend.throttled",
     "a throttled event comes back with valid registers, and is started once", TOPA_ACROSS_SLEEP);
TEST(throttled_race, 150, "suspend.throttled-race",
     "a buffer-full PMI as a restarted event is unthrottled leaves the trace off",
     TOPA_ACROSS_SLEEP);
TEST(paused, 150, "suspend.paused",
     "a paused event comes back with valid registers, for a resume that only sets TraceEn",
     TOPA_ACROSS_SLEEP);
