/*
 * Hazard:   after a panic a trace runs on into the crash kernel, or its newest part is lost to the
 *           dump because the AUX head is stale. The panic's NMI can interrupt the driver anywhere.
 * Stimulus: the crash callbacks, in an NMI on every CPU. On the boot CPU that NMI also comes while
 *           TraceEn and its software copy differ, after an earlier NMI has left them so, and
 *           while a start is writing output registers that a reset has cleared. In both modes.
 * Failure:  TraceEn is set after the callbacks, or the head is not where the registers point.
 * With inject=real-panic a panic runs the callbacks, and what they left is logged as the run ends.
 */
#include "kernel/cpu/smp.h"
#include "kernel/log/log.h"
#include "kernel/log/panic.h"
#include "kernel/power/syscore.h"
#include "tests/harness/expect.h"
#include "tests/harness/nmi.h"
#include "tests/harness/pt/reset.h"
#include "tests/harness/pt/subject.h"

enum crash_point {
    WHILE_TRACING,
    IN_A_STOP,
    IN_A_START,
    AFTER_A_STOPPED_START,
    IN_A_FULL_START,
    CRASH_POINTS
};

static const char *const point_names[CRASH_POINTS] = {
    "while tracing", "inside a stop", "inside a start",
    "after an NMI stopped the event inside a start",
    "while the output registers were being written"};

static struct crash {
    struct cycle *cycle;
    const struct panic_ops *real_ops;
    const struct probe_point *point;
    void (*at_point)(void *tracer); /* to run there once, in an NMI */
    const char *source;             /* of the boot CPU's latest NMI */
    struct outcome {
        uint64_t ctl, position, head;
    } outcomes[TRACERS_MAX];
} crash;

static struct outcome *outcome_of(const struct tracer *tracer)
{
    return &crash.outcomes[tracer - boot_tracer(crash.cycle)];
}

static uint64_t head_of(const struct tracer *tracer)
{
    return tracer->aux.head % aux_size(&tracer->aux);
}

/* It follows the driver's crash callback, and stops whatever that has left running. */
static void note_outcome(void)
{
    for_each_tracer (tracer, crash.cycle)
        if (tracer->cpu == this_cpu()->index) {
            struct pt_registers now = registers_freeze();
            struct outcome *outcome = outcome_of(tracer);

            *outcome = (struct outcome){now.ctl, UINT64_MAX, head_of(tracer)};
            if (registers_locate(&now, &tracer->ring, &outcome->position))
                outcome->position = tracer_next_position(tracer, outcome->position);
        }
}

static void log_outcomes_and_end(bool nested)
{
    for_each_tracer (tracer, crash.cycle) {
        const struct outcome *outcome = outcome_of(tracer);

        log_note("after the panic: cpu=%u CTL=%#lx position=%#lx head=%#lx", tracer->cpu,
                 outcome->ctl, outcome->position, outcome->head);
    }
    crash.real_ops->end_run(nested);
}

static NORETURN void panic_for_real(void)
{
    struct panic_ops ops = *panic_ops;

    crash.real_ops = panic_ops;
    ops.end_run = log_outcomes_and_end;
    panic_ops = &ops;
    panic("inject=real-panic");
}

static void run_callbacks(void *tracer)
{
    (void)tracer;
    syscore_crash();
}

static void throttle(void *tracer)
{
    event_set_throttled(&((struct tracer *)tracer)->event, true);
}

static void interrupt_at(const struct probe_point *point, void (*function)(void *tracer))
{
    crash.at_point = function;
    crash.point = point;
}

static void interrupt_driver(struct cycle *cycle, const struct probe_point *point)
{
    if (point == crash.point) {
        crash.point = NULL;
        crash.source = run_in_nmi(cycle->t, crash.at_point, boot_tracer(cycle));
    }
}

static enum crash_point point_on(const struct cycle *cycle, const struct tracer *tracer)
{
    return tracer->cpu == 0 ? (cycle->number - 1) % CRASH_POINTS : WHILE_TRACING;
}

static void trace_a_little(struct cycle *cycle, struct tracer *tracer)
{
    (void)cycle;
    tracer_run(tracer, KIB);
    *outcome_of(tracer) = (struct outcome){.ctl = UINT64_MAX}; /* unless it is noted */
}

/* As in the first start after a wake. The trace ends where the stop before it did. */
static void crash_in_full_start(struct tracer *tracer)
{
    event_disable(&tracer->event);

    uint64_t head = head_of(tracer);

    pt_borrow_hardware();
    trace_msrs_reset();
    pt_return_hardware();
    interrupt_at(&probe_pt_base_written, run_callbacks);
    event_enable(&tracer->event);
    outcome_of(tracer)->position = head;
}

/* A pause is the plainest stop, and its end the plainest start. */
static void crash_round_pause(struct cycle *cycle, struct tracer *tracer, enum crash_point point)
{
    if (point == IN_A_STOP)
        interrupt_at(&probe_pt_ctl_differs, run_callbacks);
    event_set_paused(&tracer->event, true);
    if (point == IN_A_START || point == AFTER_A_STOPPED_START)
        interrupt_at(&probe_pt_ctl_differs, point == IN_A_START ? run_callbacks : throttle);
    event_set_paused(&tracer->event, false);

    uint64_t head = head_of(tracer);

    if (point == WHILE_TRACING || point == AFTER_A_STOPPED_START)
        crash.source = run_in_nmi(cycle->t, run_callbacks, tracer);
    /* In normal mode that stop handed the buffer to its reader, and later bytes are no event's. */
    if (point == AFTER_A_STOPPED_START && !tracer->aux.snapshot)
        outcome_of(tracer)->position = head;
}

static void crash_cpu(struct cycle *cycle, struct tracer *tracer)
{
    enum crash_point point = point_on(cycle, tracer);

    if (point == IN_A_FULL_START)
        crash_in_full_start(tracer);
    else
        crash_round_pause(cycle, tracer, point);
    registers_freeze(); /* unlike after a panic, an interrupted start has gone on to set TraceEn */
}

static bool enter(struct cycle *cycle, struct text *why)
{
    struct syscore_ops ops = {.name = "crash-test", .crash = note_outcome};

    (void)why;
    crash.cycle = cycle;
    syscore_register_before(&ops, syscore_next(NULL));
    on_each_tracer(cycle, trace_a_little);
    INJECT(INJECT_REAL_PANIC, panic_for_real());
    on_each_tracer(cycle, crash_cpu);
    syscore_unregister(&ops);
    return true;
}

static void judge(struct cycle *cycle)
{
    if (!test_ok(cycle->t))
        return;
    for_each_tracer (tracer, cycle) {
        const struct outcome *outcome = outcome_of(tracer);
        const char *when = point_names[point_on(cycle, tracer)];

        expect_eq(cycle->t, outcome->ctl & RTIT_CTL_TRACE_EN, 0,
                  "TraceEn on cpu %u after a crash %s", tracer->cpu, when);
        expect_hex(cycle->t, outcome->head, outcome->position,
                   "the AUX head of cpu %u after a crash %s", tracer->cpu, when);
    }
}

static void crash_stop(struct test *t)
{
    static const struct sleep_state state = {"crash", "the crash callbacks", STATE_ENDS_SUBJECT,
                                             .enter = enter};
    static const struct scenario scenario = {
        .last_cycle = CRASH_POINTS, .at_probe = interrupt_driver, .judge = judge};

    test_step(t,
              "sending NMIs, from a counter if there is one; disable=counter would leave it alone");
    sleep_test(t, &state, TRACE(&snapshot_topa, .cpus = all_tracers()), &scenario);
    if (test_ok(t))
        sleep_test(t, &state, TRACE(&normal_topa, .cpus = all_tracers()), &scenario);
    if (test_ok(t))
        log_note("nmi: source=%s", crash.source);
    test_summary(
        t,
        "The crash callbacks stopped the trace and brought its AUX head up to date, on %u of "
        "%u CPUs. The machine did not sleep; for one case the test reset the trace registers.",
        all_tracers(), cpu_count());
}

TEST(crash_stop, 180, "suspend.crash",
     "a crash stops each CPU's trace and updates its head, wherever the driver was; no S3",
     .needs = NEED_PT | NEED_TOPA);
