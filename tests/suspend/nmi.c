/*
 * Hazard:   an AUX sample comes from an NMI, which nothing holds off. Between the suspend callback
 *           and the restart, the output MSRs may hold their reset values.
 * Stimulus: real NMIs that take samples: one every few milliseconds on both sides of the sleep,
 *           and one at each point of that stretch where the IDT and the APIC are alive.
 * Failure:  a sample with the wrong bytes, a trace started early, or as in modes.c.
 */
#include "drivers/irq/lapic.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/trap.h"
#include "kernel/lib/string.h"
#include "kernel/sched/thread.h"
#include "tests/harness/pt/subject.h"
#include "tests/harness/pt/witness.h"

#define SAMPLE_PERIOD (2 * MILLISECOND)
enum { SAMPLES_EACH_SIDE = 5 };

static struct sampler {
    struct nmi_handler handler;
    struct cycle *cycle;
    void (*take)(void);
    volatile bool wanted; /* so that an NMI from elsewhere takes none */
    unsigned taken;

    bool periodic;                   /* the thread is to go on */
    const struct probe_point *point; /* where this cycle's NMI comes */
    uint64_t position;               /* at which suspend stopped the trace */
    bool right_bytes, started;
} sampler;

static void sample_in_nmi(struct trap_frame *frame)
{
    (void)frame;
    if (this_cpu()->index == 0 && sampler.wanted) {
        sampler.take();
        sampler.taken++;
        sampler.wanted = false;
    }
}

static void raise_nmi(void)
{
    sampler.wanted = true;
    lapic_send_nmi(lapic_id());
    if (!poll_until(!sampler.wanted, CPU_ANSWER_NS))
        test_error(sampler.cycle->t, "an NMI to the CPU's own APIC did not arrive");
    sampler.wanted = false;
}

static void run_sampled(struct test *t, const struct scenario *scenario, void (*take)(void))
{
    sampler = (struct sampler){.handler.run = sample_in_nmi, .take = take};
    nmi_add_handler(&sampler.handler);
    sleep_test(t, chosen_state(), TRACE(&snapshot_topa), scenario);
    nmi_remove_handler(&sampler.handler);
}

static void take_periodic_sample(void)
{
    witness_sample(boot_tracer(sampler.cycle));
}

static void sample_periodically(void *context)
{
    (void)context;
    while (load_acquire(sampler.periodic)) {
        irq_disable();
        raise_nmi();
        irq_enable();
        thread_sleep(SAMPLE_PERIOD);
    }
}

static void trace_through_samples(struct cycle *cycle)
{
    struct tracer *tracer = boot_tracer(cycle);
    unsigned enough = load_acquire(sampler.taken) + SAMPLES_EACH_SIDE;

    if (!poll_until((tracer_run(tracer, KIB), load_acquire(sampler.taken) >= enough),
                    CPU_ANSWER_NS))
        test_error(cycle->t, "the periodic NMI stopped coming");
}

static void sleep_while_sampling(struct cycle *cycle)
{
    struct thread *thread = thread_create("sampler", sample_periodically, NULL);

    if (!thread)
        return test_error(cycle->t, "out of memory for a thread");
    sampler.cycle = cycle;
    sampler.periodic = true;
    thread_pin(thread, 0);
    thread_set_priority(thread, PRIORITY_HIGHEST);
    thread_start(thread);
    trace_through_samples(cycle);
    cycle_sleep(cycle);
    trace_through_samples(cycle);
    store_release(sampler.periodic, false);
    thread_join(thread);
}

static void nmi_samples(struct test *t)
{
    static const struct scenario scenario = {.spare_bytes = MIB,
                                             .around_sleep = sleep_while_sampling};

    run_sampled(t, &scenario, take_periodic_sample);
}

static const struct probe_point *const nmi_points[] = {
    &probe_pt_suspended,    &probe_sleep_suspended, &probe_wake_restored, &probe_pt_resuming,
    &probe_pt_base_written, &probe_pt_configured,   &probe_pt_enable,
};

static void take_sample_at_point(void)
{
    struct tracer *tracer = boot_tracer(sampler.cycle);
    uint8_t sample[SAMPLE_BYTES], expected[SAMPLE_BYTES];

    aux_copy(&tracer->aux, sampler.position + aux_size(&tracer->aux) - sizeof(expected), expected,
             sizeof(expected));
    sampler.right_bytes = event_sample_aux(&tracer->event, sample, sizeof(sample)) &&
                          memcmp(sample, expected, sizeof(sample)) == 0;
    sampler.started = registers_read().ctl & RTIT_CTL_TRACE_EN;
}

/* One NMI is due from when suspend has stopped the trace. */
static void interrupt_at_point(struct cycle *cycle, const struct probe_point *point)
{
    bool *nmi_is_due = cycle->context;

    if (point == &probe_pt_stopped) {
        struct pt_registers now = registers_read();

        *nmi_is_due = registers_locate(&now, &boot_tracer(cycle)->ring, &sampler.position);
    }
    if (point != sampler.point || !*nmi_is_due)
        return;
    *nmi_is_due = false;
    raise_nmi();
    if (sampler.started)
        test_fail(cycle->t, "an NMI's sample at %s started the trace", point->name);
    else if (sampler.taken && !sampler.right_bytes)
        test_fail(cycle->t, "an NMI's sample at %s was not the %d bytes before offset %#lx",
                  point->name, SAMPLE_BYTES, sampler.position);
}

static void expect_one_sample(struct cycle *cycle)
{
    if (sampler.taken != 1)
        test_error(cycle->t, "the sleep did not pass %s", sampler.point->name);
}

static void choose_point(struct cycle *cycle)
{
    sampler.cycle = cycle;
    sampler.point = nmi_points[(cycle->number - 1) % ARRAY_SIZE(nmi_points)];
    sampler.taken = 0;
}

static void nmi_at_each_point(struct test *t)
{
    struct scenario scenario = {
        .context = &(bool){false},
        .last_cycle = options.cycles * ARRAY_SIZE(nmi_points),
        .before_cycle = choose_point,
        .at_probe = interrupt_at_point,
        .after_sleep = expect_one_sample,
    };

    run_sampled(t, &scenario, take_sample_at_point);
}

TEST(nmi_samples, 135, "suspend.nmi-samples", "periodic AUX samples from NMIs stay right across S3",
     TOPA_ACROSS_S3);
TEST(nmi_at_each_point, 135, "suspend.nmi-window",
     "an NMI's sample at each point between suspend and the restart is right, and starts nothing",
     TOPA_ACROSS_S3, .sleeps_per_cycle = ARRAY_SIZE(nmi_points));
