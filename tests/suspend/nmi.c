/*
 * Hazard:   an AUX sample comes from an NMI, which nothing holds off. Between the suspend callback
 *           and the restart, the output MSRs may hold their reset values.
 * Stimulus: one real NMI that takes a sample, at each point of that stretch where the IDT and the
 *           APIC are alive. It is a counter's overflow where it can be, and the log says which.
 * Failure:  a sample with the wrong bytes, a trace started early, or as in modes.c.
 */
#include "tests/harness/nmi.h"

#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "tests/harness/pt/subject.h"

struct sampler {
    const struct probe_point *point; /* where this cycle's NMI comes */
    uint64_t position;               /* at which suspend stopped the trace */
    const char *source;              /* of the NMI, once it has come */
    bool due, right_bytes, started;
};

static const struct probe_point *const nmi_points[] = {
    &probe_pt_suspended,    &probe_sleep_suspended, &probe_wake_restored, &probe_pt_resuming,
    &probe_pt_base_written, &probe_pt_configured,   &probe_pt_enable,
};

static void take_sample(void *context)
{
    struct cycle *cycle = context;
    struct sampler *sampler = cycle->context;
    struct tracer *tracer = boot_tracer(cycle);
    uint8_t sample[SAMPLE_BYTES], expected[SAMPLE_BYTES];

    aux_copy(&tracer->aux, sampler->position + aux_size(&tracer->aux) - sizeof(expected), expected,
             sizeof(expected));
    sampler->right_bytes = event_sample_aux(&tracer->event, sample, sizeof(sample)) &&
                           memcmp(sample, expected, sizeof(sample)) == 0;
    sampler->started = registers_read().ctl & RTIT_CTL_TRACE_EN;
}

/* One NMI is due from when suspend has stopped the trace. */
static void interrupt_at_point(struct cycle *cycle, const struct probe_point *point)
{
    struct sampler *sampler = cycle->context;

    if (point == &probe_pt_stopped) {
        struct pt_registers now = registers_read();

        sampler->due = registers_locate(&now, &boot_tracer(cycle)->ring, &sampler->position);
    }
    if (point != sampler->point || !sampler->due)
        return;
    sampler->due = false;
    sampler->source = run_in_nmi(cycle->t, take_sample, cycle);
    if (sampler->started)
        test_fail(cycle->t, "an NMI's sample at %s started the trace", point->name);
    else if (sampler->source && !sampler->right_bytes)
        test_fail(cycle->t, "an NMI's sample at %s was not the %d bytes before offset %#lx",
                  point->name, SAMPLE_BYTES, sampler->position);
}

static void expect_one_sample(struct cycle *cycle)
{
    const struct sampler *sampler = cycle->context;

    if (sampler->source)
        log_note("nmi: source=%s point=%s", sampler->source, sampler->point->name);
    else
        test_error(cycle->t, "the sleep did not pass %s", sampler->point->name);
}

static void choose_point(struct cycle *cycle)
{
    *(struct sampler *)cycle->context =
        (struct sampler){.point = nmi_points[(cycle->number - 1) % ARRAY_SIZE(nmi_points)]};
}

static void nmi_at_each_point(struct test *t)
{
    struct scenario scenario = {
        .context = &(struct sampler){0},
        .last_cycle = options.cycles * ARRAY_SIZE(nmi_points),
        .before_cycle = choose_point,
        .at_probe = interrupt_at_point,
        .after_sleep = expect_one_sample,
    };

    sleep_test(t, chosen_state(), TRACE(&snapshot_topa), &scenario);
}

TEST(nmi_at_each_point, 135, "suspend.nmi-window",
     "an NMI's sample at each point between suspend and the restart is right, and starts nothing",
     TOPA_ACROSS_SLEEP, .sleeps_per_cycle = ARRAY_SIZE(nmi_points));
