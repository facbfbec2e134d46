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
#include "tests/harness/pt/subject.h"
#include "tests/suspend/second_image/visit.h"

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

static void unload_image(void)
{
    kexec_unload(&image);
}

/* An image that did not answer must not seem to have found the trace stopped. */
static void prepare_visit(const struct cycle *cycle)
{
    visit = (struct visit){.spare_table = trace_of(cycle)->containment.decoy_table,
                           .found.ctl = UINT64_MAX};
}

static void judge_visit(struct test *t, const struct tracer *tracer)
{
    const struct pt_registers *found = &visit.found;

    if (found->ctl & RTIT_CTL_TRACE_EN)
        test_fail(t,
                  "the trace is still running in the second image, on cpu %u: CTL=%#lx "
                  "OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
                  tracer->cpu, found->ctl, found->base, found->mask_ptrs);
}

static void jump_to_image(void *cycle)
{
    prepare_visit(cycle);
    kexec_jump(&image, virt_to_phys(&visit));
}

static bool enter_jump(struct cycle *cycle, struct text *why)
{
    return sleep_in_software(jump_to_image, cycle, why);
}

static void judge_on_return(struct cycle *cycle, const struct probe_point *point)
{
    if (point == &probe_wake_first)
        judge_visit(cycle->t, boot_tracer(cycle));
}

static const struct sleep_state state_kexec_jump = {
    .name = "kexec-jump",
    .title = "the second image",
    .effect = STATE_REPLACES_REGISTERS,
    .open = load_image,
    .close = unload_image,
    .enter = enter_jump,
    .at_probe = judge_on_return,
};

static void kexec_and_back(struct test *t)
{
    struct trace_shape shape = snapshot_topa;
    struct pt_caps caps = pt_read_caps();

    shape.filtered = caps.cr3_filter && caps.address_ranges;
    sleep_test(t, &state_kexec_jump, TRACE(&shape), NULL);
    test_summary(t, "A second image found no trace running and changed the trace registers; back "
                    "in the kernel, the trace went on. That is not S3.");
}

static void visit_image(struct cycle *cycle, struct tracer *tracer)
{
    prepare_visit(cycle);
    kexec_call(&image, virt_to_phys(&visit));
    judge_visit(cycle->t, tracer);
    /* The image left the registers leading elsewhere, and no callback will put them back. */
    registers_move_to(&tracer->ring, 0);
}

static void expect_barred(struct test *t, const struct tracer *tracer, const char *attempt)
{
    uint64_t ctl = registers_freeze().ctl;

    if (ctl & RTIT_CTL_TRACE_EN)
        test_fail(t, "after the shutdown, %s started the trace again on cpu %u: CTL=%#lx", attempt,
                  tracer->cpu, ctl);
}

static void try_to_trace(struct cycle *cycle, struct tracer *tracer)
{
    uint8_t sample[SAMPLE_BYTES];

    event_sample_aux(&tracer->event, sample, sizeof(sample));
    expect_barred(cycle->t, tracer, "an AUX sample");
    tracer_stop(tracer);
    tracer_start(tracer);
    expect_barred(cycle->t, tracer, "enabling the event");
}

static bool enter_shutdown(struct cycle *cycle, struct text *why)
{
    (void)why;
    irq_disable();
    syscore_shutdown();
    on_each_tracer(cycle, visit_image);
    on_each_tracer(cycle, try_to_trace);
    irq_enable();
    return true;
}

static void stay_up(void *context)
{
    (void)context;
}

/* The shutdown stopped the tick too, and the run has yet to end. Resuming starts it again. */
static void revive_devices(struct cycle *cycle)
{
    struct text unused = TEXT(1);

    sleep_in_software(stay_up, cycle, &unused);
}

static const struct sleep_state state_shutdown = {
    .name = "shutdown",
    .title = "the second image, after a shutdown",
    .effect = STATE_ENDS_SUBJECT,
    .most_cycles = 1,
    .open = load_image,
    .close = unload_image,
    .enter = enter_shutdown,
    .after_cycle = revive_devices,
};

static void shutdown(struct test *t)
{
    sleep_test(t, &state_shutdown, TRACE(&snapshot_topa, .cpus = all_tracers()), NULL);
    test_summary(t,
                 "After the shutdown callbacks a second image found no trace running, on %u of "
                 "%u CPUs, and none could be started again.",
                 all_tracers(), cpu_count());
}

TEST(kexec_and_back, 175, "suspend.kexec-jump",
     "no trace runs on into a second image, and it goes on after the jump back; no S3",
     .needs = NEED_PT | NEED_TOPA, .control = "suspend.control-soft-reset");
TEST(shutdown, 999, "suspend.shutdown",
     "no CPU's trace runs on into the next kernel; it bars tracing, so it comes last",
     .needs = NEED_PT | NEED_TOPA, .once = true);
