/*
 * Hazard:   the trace runs on into another kernel, and writes to memory that is now that kernel's;
 *           or that kernel uses PT itself, and the first one trusts the registers when it is back.
 * Stimulus: a jump into a second image, which reads the trace registers and changes them: through
 *           the suspend callbacks and back; and on every CPU after the shutdown callbacks.
 * Failure:  the image found TraceEn set; after a jump, as in modes.c; after a shutdown, anything
 *           that sets TraceEn again.
 */
#include "kernel/power/kexec.h"
#include "kernel/cpu/smp.h"
#include "kernel/mm/layout.h"
#include "kernel/power/syscore.h"
#include "tests/suspend/exhibits.h"
#include "tests/suspend/judge.h"
#include "tests/suspend/second_image/visit.h"
#include "tests/suspend/trial.h"
#include "tests/suspend/witness.h"

extern const char second_image[], second_image_end[];

static struct kexec_image image;
static struct visit visit;

static bool load_image(struct test *t)
{
    if (kexec_load(&image, second_image, second_image_end - second_image))
        return true;
    test_error(t, "no memory below 4 GiB for the second image");
    return false;
}

/* An image that did not answer must not seem to have found the trace stopped. */
static void prepare_visit(const struct cycle *cycle)
{
    visit =
        (struct visit){.spare_table = cycle->rig->containment.decoy_table, .found.ctl = UINT64_MAX};
}

static void judge_visit(struct test *t, const struct tracer *tracer)
{
    const struct visit_registers *found = &visit.found;

    if (found->ctl & RTIT_CTL_TRACE_EN)
        test_fail(t,
                  "the trace is still running in the second image, on cpu %u: CTL=%#lx "
                  "OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                  tracer->cpu, found->ctl, found->base, found->mask_ptrs);
}

static void enter_image(unsigned seconds, struct text *error)
{
    (void)seconds;
    (void)error;
    kexec_jump(&image, virt_to_phys(&visit));
}

static void jump(struct cycle *cycle)
{
    prepare_visit(cycle);
    sleep_or_error(cycle->t, &(struct platform_sleep_ops){.enter = enter_image});
}

static void judge_on_return(struct cycle *cycle, const struct probe_point *point)
{
    if (point == &probe_wake_first)
        judge_visit(cycle->t, boot_tracer(cycle));
}

static void kexec_and_back(struct test *t)
{
    static const struct scenario scenario = {jump, .changes_registers = true,
                                             .at_probe = judge_on_return};
    struct trace_shape shape = snapshot_topa;
    struct pt_caps caps = pt_read_caps();

    if (!load_image(t))
        return;
    shape.filtered = caps.cr3_filter && caps.address_ranges;
    trial_run(t, &(struct trial){.shape = &shape, .scenario = &scenario});
    test_summary(t, "A second image found no trace running and changed the trace registers; back "
                    "in the kernel, the trace went on. That is not S3.");
    kexec_unload(&image);
}

static void visit_image(struct tracer *tracer, void *context)
{
    struct cycle *cycle = context;

    prepare_visit(cycle);
    kexec_call(&image, virt_to_phys(&visit));
    judge_visit(cycle->t, tracer);
    /* Like a wake, this leaves the registers leading elsewhere; unlike one, it has no callback. */
    registers_move_to(&tracer->ring, 0);
}

static void expect_barred(struct test *t, const struct tracer *tracer, const char *attempt)
{
    uint64_t ctl = registers_freeze().ctl;

    if (ctl & RTIT_CTL_TRACE_EN)
        test_fail(t, "after the shutdown, %s started the trace again on cpu %u: CTL=%#lx", attempt,
                  tracer->cpu, ctl);
}

static void try_to_trace(struct tracer *tracer, void *t)
{
    uint8_t sample[SAMPLE_BYTES];

    event_sample_aux(&tracer->event, sample, sizeof(sample));
    expect_barred(t, tracer, "an AUX sample");
    tracer_stop(tracer);
    tracer_start(tracer);
    expect_barred(t, tracer, "enabling the event");
}

static void shut_down(struct cycle *cycle)
{
    test_step(cycle->t, "shutting down into the second image");
    irq_disable();
    syscore_shutdown();
    rig_on_each_cpu(cycle->rig, visit_image, cycle);
    rig_on_each_cpu(cycle->rig, try_to_trace, cycle->t);
    irq_enable();
}

static void stay_up(unsigned seconds, struct text *error)
{
    (void)seconds;
    (void)error;
}

/* The shutdown stopped the tick too, and the run has yet to end. Resuming starts it again. */
static void revive_devices(void)
{
    struct text unused = TEXT(1);

    sleep_through(&(struct platform_sleep_ops){.enter = stay_up}, 0, &unused);
}

static void trace_and_shut_down(struct test *t, struct rig *rig)
{
    static const struct scenario scenario = {.go_down = shut_down};
    struct cycle cycle = {.t = t, .rig = rig, .scenario = &scenario};

    cycle_run(&cycle);
    revive_devices();
    judge_one_way(&cycle);
    log_evidence(&cycle, false);
    watch_log_coverage(rig->watch);
    test_summary(t,
                 "After the shutdown callbacks a second image found no trace running, on %u of "
                 "%u CPUs, and none could be started again.",
                 rig->tracer_count, cpu_count());
    test_pass(t);
}

static void shutdown(struct test *t)
{
    unsigned tracers = MIN(cpu_count(), (unsigned)RIG_TRACERS_MAX);

    if (!load_image(t))
        return;

    struct rig *rig = rig_create(t, tracers);

    if (rig && rig_equip(rig, t, &snapshot_topa, tracers))
        trace_and_shut_down(t, rig);
    if (rig)
        rig_destroy(rig);
    kexec_unload(&image);
}

TEST(kexec_and_back, 175, "suspend.kexec-jump",
     "no trace runs on into a second image, and it goes on after the jump back; no S3",
     .needs = NEED_PT | NEED_TOPA, .control = "suspend.control-soft-reset");
TEST(shutdown, 999, "suspend.shutdown",
     "no CPU's trace runs on into the next kernel; it bars tracing, so it comes last",
     .needs = NEED_PT | NEED_TOPA);
