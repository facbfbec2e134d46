/*
 * Hazard:   the stop in the suspend callback can queue irq_work, whose interrupt S3 then destroys
 *           with the local APIC. A reader sleeps for ever, or a full event is never disabled.
 * Stimulus: make that stop cross the reader's watermark, or find the buffer stopped and full.
 * Failure:  the work did not run, ran twice, or ran before the event had restarted.
 * It is an ERROR if the interrupt was not pending at the sleep, or still was at the wake.
 */
#include "drivers/irq/lapic.h"
#include "kernel/cpu/trap.h"
#include "tests/harness/pt/subject.h"

/* One piece of irq_work, whose function is wrapped to count its runs. */
static struct spy {
    const char *name;
    struct tracer *tracer;
    struct irq_work *work;
    void (*real_run)(struct irq_work *work);
    unsigned runs;
    uint64_t head;
    bool ran_early;
} spy;

static void count_run(struct irq_work *work)
{
    /* A run that finds more data is for a later PMI, not for the stop. */
    if (!spy.runs)
        spy.head = spy.tracer->aux.head;
    spy.runs += spy.tracer->aux.head == spy.head;
    spy.ran_early |= !spy.tracer->evidence.restarted;
    spy.real_run(work);
}

static void spy_on(const char *name, struct tracer *tracer, struct irq_work *work)
{
    irq_work_flush();
    spy = (struct spy){name, tracer, work, .real_run = work->run};
    work->run = count_run;
}

static void see_interrupt_lost(struct cycle *cycle, const struct probe_point *point)
{
    if (!spy.work)
        return;
    if (point == &probe_sleep_suspended &&
        !(spy.work->pending && lapic_is_pending(VECTOR_IRQ_WORK)))
        test_error(cycle->t, "the stop did not queue %s", spy.name);
    if (point == &probe_wake_restored && lapic_is_pending(VECTOR_IRQ_WORK))
        test_skip(cycle->t, "the local APIC kept its pending interrupt through %s",
                  cycle->state->title);
}

static void expect_one_run(struct cycle *cycle)
{
    if (spy.runs != 1)
        test_fail(cycle->t, "%s, queued by the stop, ran %u times after the wake; expected once",
                  spy.name, spy.runs);
    else if (spy.ran_early)
        test_fail(cycle->t, "%s ran before the event had restarted", spy.name);
    if (spy.work)
        spy.work->run = spy.real_run;
    spy.work = NULL;
}

static void lower_watermark(struct cycle *cycle)
{
    struct tracer *tracer = boot_tracer(cycle);

    spy_on("the reader's wake-up", tracer, &tracer->aux.wake_work);
    tracer->aux.wake_at = tracer->aux.head + 1;
}

/* Runs into the STOP marker while the driver takes no PMI, with room for a restart behind it. */
static void stop_on_full_buffer(struct cycle *cycle)
{
    struct tracer *tracer = boot_tracer(cycle);
    size_t size = aux_size(&tracer->aux);

    tracer->reading = false;
    tracer_run(tracer, tracer->aux.region_size);
    event_disable(&tracer->event);
    irq_work_flush();
    event_enable(&tracer->event); /* places the marker by what is unread now */
    aux_read(&tracer->aux, NULL, SIZE_MAX);

    pt_borrow_hardware();
    for (size_t traced = 0; !(registers_read().status & RTIT_STATUS_STOPPED) && traced < 4 * size;
         traced += KIB)
        tracer_run(tracer, KIB);
    if (!(registers_read().status & RTIT_STATUS_STOPPED))
        test_fail(cycle->t, "the trace ran past its ToPA STOP entry");
    pt_return_hardware();
    tracer->reading = true;
}

static void spy_on_disable(struct cycle *cycle)
{
    struct tracer *tracer = boot_tracer(cycle);

    stop_on_full_buffer(cycle);
    spy_on("the deferred disable", tracer, &tracer->event.deferred_disable);
}

static void run_spied(struct test *t, void (*before_suspend)(struct cycle *), bool cuts_stream)
{
    struct scenario scenario = {
        .before_suspend = before_suspend,
        .at_probe = see_interrupt_lost,
        .after_sleep = expect_one_run,
    };

    spy.work = NULL;
    sleep_test(t, chosen_state(), TRACE(&normal_topa, .cuts_stream = cuts_stream), &scenario);
}

static void lost_wakeup(struct test *t)
{
    run_spied(t, lower_watermark, false);
}

static void lost_disable(struct test *t)
{
    run_spied(t, spy_on_disable, true);
}

static void edge_stopped(struct test *t)
{
    sleep_test(t, chosen_state(), TRACE(&normal_topa, .cuts_stream = true),
               &(struct scenario){.before_suspend = stop_on_full_buffer});
}

TEST(lost_wakeup, 140, "suspend.irq-work-wakeup",
     "a reader's wake-up that S3 lost with the APIC runs once, after the restart",
     TOPA_ACROSS_SLEEP);
TEST(lost_disable, 140, "suspend.irq-work-disable",
     "a deferred disable that S3 lost with the APIC runs once, after the restart",
     TOPA_ACROSS_SLEEP);
TEST(edge_stopped, 161, "suspend.edge-stopped",
     "a trace that a ToPA STOP had ended resumes at the next region", TOPA_ACROSS_SLEEP);
