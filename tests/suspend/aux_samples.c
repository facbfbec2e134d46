/*
 * Hazard:   in the group {intel_pt//,cycles} the counter's NMI takes AUX samples, each of which
 *           sets TraceEn again, and too high a rate stops and restarts the trace. Neither expects a
 *           sleep.
 * Stimulus: such a group across the sleep. Without a counter, a thread raises the NMIs.
 * Failure:  a sample with the wrong bytes, a group that is not throttled or stays so, or as in
 *           modes.c.
 *
 * The control is the report's own example, with the unfixed driver, and passes by being caught:
 *     perf record -C 0 --aux-sample -c100000 -e '{intel_pt//,cycles}' -- rtcwake -m mem -s 10
 */
#include "drivers/counter/counter.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/trap.h"
#include "kernel/log/log.h"
#include "kernel/sched/thread.h"
#include "tests/harness/expect.h"
#include "tests/harness/nmi.h"
#include "tests/harness/pt/witness.h"
#include "tests/harness/pt/workload.h"

#define THREAD_PERIOD (2 * MILLISECOND)
enum { PERIOD = 100000, SAMPLES_EACH_SIDE = 5, LOW_LIMIT = 2 };

static struct sampler {
    struct cycle *cycle;
    struct event counter;
    bool wanted; /* one sample, even with interrupts off */
    bool done;
    unsigned overflows, taken;
} sampler;

static void take_sample(void *context)
{
    (void)context;
    witness_sample(boot_tracer(sampler.cycle));
    sampler.taken++;
}

/* The witnesses work on the registers with interrupts off, and a sample would disturb them. */
static void sample_at_overflow(struct event *event, const struct event_sample *sample)
{
    sampler.overflows++;
    if (sample->frame->rflags & RFLAGS_IF || sampler.wanted)
        take_sample(event);
    sampler.wanted = false;
}

static bool join_group(struct cycle *cycle, uint64_t limit)
{
    sampler = (struct sampler){
        .cycle = cycle,
        .counter = {.config = PERFEVTSEL_OS,
                    .leader = &boot_tracer(cycle)->event,
                    .sample_period = PERIOD,
                    .sample_limit = limit,
                    .sampled = sample_at_overflow},
    };
    test_step(cycle->t,
              "adding the cycles counter to the trace; disable=counter would leave it alone");

    const char *problem = event_open(&sampler.counter, "cycles");

    if (problem)
        test_error(cycle->t, "cannot count cycles: %s", problem);
    return !problem;
}

static void trace_through_samples(struct cycle *cycle)
{
    struct tracer *tracer = boot_tracer(cycle);
    unsigned enough = load_acquire(sampler.taken) + SAMPLES_EACH_SIDE;

    /* A witness that saw a failure has disabled the group. */
    if (tracer->event.state == EVENT_ACTIVE &&
        !poll_until((tracer_run(tracer, KIB), load_acquire(sampler.taken) >= enough),
                    CPU_ANSWER_NS))
        test_fail(cycle->t, "the periodic NMI stopped coming, after %u samples", sampler.taken);
}

static void sleep_between_samples(struct cycle *cycle)
{
    trace_through_samples(cycle);
    cycle_sleep(cycle);
    trace_through_samples(cycle);
}

static void sleep_with_counter(struct cycle *cycle)
{
    if (!join_group(cycle, UINT64_MAX))
        return;
    event_enable(&sampler.counter);
    sleep_between_samples(cycle);
    event_close(&sampler.counter);
}

static void raise_nmis(void *context)
{
    while (!load_acquire(sampler.done)) {
        irq_disable();
        run_in_nmi(sampler.cycle->t, take_sample, context);
        irq_enable();
        thread_sleep(THREAD_PERIOD);
    }
}

static void sleep_with_thread(struct cycle *cycle)
{
    struct thread *thread = thread_create("sampler", raise_nmis, NULL);

    if (!thread)
        return test_error(cycle->t, "out of memory for a thread");
    sampler = (struct sampler){.cycle = cycle};
    thread_pin(thread, 0);
    thread_set_priority(thread, PRIORITY_HIGHEST);
    thread_start(thread);
    sleep_between_samples(cycle);
    store_release(sampler.done, true);
    thread_join(thread);
}

/* An NMI's own trace could push the last PSB out of the part that the host gets to decode. */
static bool steer_without_counter(struct cycle *cycle)
{
    event_disable(&sampler.counter);
    return trace_steps.before_suspend(cycle);
}

static void count_again(struct cycle *cycle, const struct probe_point *point)
{
    (void)cycle;
    if (point == &probe_pt_stopped || point == &probe_sleep_resumed)
        event_enable(&sampler.counter);
}

static void nmi_samples(struct test *t)
{
    struct subject_steps steps = trace_steps;
    struct trace trace = {.subject.steps = &steps, .shape = &snapshot_topa};
    struct scenario scenario = {.spare_bytes = MIB, .around_sleep = sleep_with_thread};
    bool counts = !counter_unavailable();

    if (counts) {
        steps.before_suspend = steer_without_counter;
        scenario = (struct scenario){.around_sleep = sleep_with_counter, .at_probe = count_again};
    }
    log_note("nmi: source=%s", counts ? "counter" : "ipi");
    sleep_test(t, chosen_state(), &trace.subject, &scenario);
}

/* This comes before the witnesses take a sample of their own, and while page 0 is contained. */
static void await_harmful_sample(struct cycle *cycle, const struct probe_point *point)
{
    const struct evidence *e = &boot_tracer(cycle)->evidence;

    if (point != &probe_sleep_resumed || e->stage != STAGE_RESUMING || e->state_kept)
        return;
    store_release(sampler.wanted, true);
    if (!poll_until(!load_acquire(sampler.wanted), CPU_ANSWER_NS))
        test_error(cycle->t, "the counter took no sample after the wake");
    else if (!e->misdirected)
        test_error(cycle->t, "the counter's sample did not start the trace outside its buffer");
}

static void control_group(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_single),
               &(struct scenario){.control_without = BIT(SAFEGUARD_SYSCORE),
                                  .around_sleep = sleep_with_counter,
                                  .at_probe = await_harmful_sample});
}

/* Interrupts are off, so no tick ends the throttle before the sleep. */
static void overflow_until_throttled(struct cycle *cycle)
{
    event_enable(&sampler.counter);
    workload_run(&boot_tracer(cycle)->random, (size_t)(LOW_LIMIT + 2) * PERIOD);
    irq_work_flush();
    if (expect_range(cycle->t, sampler.overflows, 1, LOW_LIMIT, "samples between two ticks"))
        expect_eq(cycle->t, registers_read().ctl & RTIT_CTL_TRACE_EN, 0,
                  "TraceEn of a throttled group");
}

static void sleep_throttled(struct cycle *cycle)
{
    if (!join_group(cycle, LOW_LIMIT))
        return;
    cycle_sleep(cycle);
    trace_through_samples(cycle);
    event_close(&sampler.counter);
    thread_sleep(2 * TICK_NS); /* for the tick that ends the last throttle */
}

static void throttled_group(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&snapshot_topa, .cuts_stream = true),
               &(struct scenario){.around_sleep = sleep_throttled,
                                  .before_suspend = overflow_until_throttled});
}

TEST(control_group, 112, "suspend.control-group",
     "the report's example: a counter's AUX sample must be caught sending the trace to page 0",
     .needs = NEED_SLEEP | NEED_PT | NEED_SINGLE_RANGE | NEED_COUNTER, .sleeps = SLEEPS_ONCE);
TEST(nmi_samples, 135, "suspend.nmi-samples", "periodic AUX samples from NMIs stay right across S3",
     TOPA_ACROSS_SLEEP);
TEST(throttled_group, 151, "suspend.throttled-group",
     "a group that its counter has throttled sleeps, and a tick after the wake starts it again",
     .needs = NEED_SLEEP | NEED_PT | NEED_TOPA | NEED_COUNTER, .control = "suspend.control-topa",
     .sleeps = SLEEPS_EACH_CYCLE);
