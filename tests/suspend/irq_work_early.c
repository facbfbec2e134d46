/*
 * Hazard:   an NMI queues irq_work between the wake and the APIC's restore. The APIC may by then be
 *           in another mode, so that using it faults; at best it drops the interrupt.
 * Stimulus: the NMI handlers are entered first thing after the wake, and one of them queues work.
 * Failure:  the APIC was used before its restore, or the work did not run exactly once.
 */
#include "drivers/irq/lapic.h"
#include "kernel/cpu/trap.h"
#include "kernel/perf/irq_work.h"
#include "tests/harness/expect.h"
#include "tests/harness/nmi.h"
#include "tests/harness/sleep/engine.h"

static unsigned runs;

static void count_run(struct irq_work *work)
{
    (void)work;
    runs++;
}

static void queue_work(void *work)
{
    runs = 0;
    irq_work_queue(work);
}

static void queue_at_wake(struct cycle *cycle, const struct probe_point *point)
{
    if (point == &probe_wake_first)
        run_in_software_nmi(queue_work, cycle->context);
    if (point == &probe_wake_restored && lapic_is_pending(VECTOR_IRQ_WORK))
        test_fail(cycle->t, "an NMI's work raised its interrupt before the APIC was restored");
}

static void expect_one_run(struct cycle *cycle)
{
    if (cycle_slept(cycle))
        expect_eq(cycle->t, runs, 1, "runs of the work that an NMI queued at the wake");
    irq_work_flush();
}

static void irq_work_early(struct test *t)
{
    sleep_test(t, chosen_state(), NULL,
               &(struct scenario){.context = &(struct irq_work){.run = count_run},
                                  .at_probe = queue_at_wake,
                                  .after_sleep = expect_one_run});
}

TEST(irq_work_early, 141, "suspend.irq-work-early",
     "work that an NMI queues between the wake and the APIC's restore runs once",
     .needs = NEED_SLEEP, .sleeps = SLEEPS_EACH_CYCLE);
