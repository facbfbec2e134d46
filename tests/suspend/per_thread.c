/*
 * Hazard:   a trace that follows a thread is programmed afresh at each switch, through the driver's
 *           cache of the MSRs. If it is scheduled out during a sleep, no callback sees it, and a
 *           stale cache skips the very writes that the next switch needs.
 * Stimulus: a traced thread that visits another CPU on both sides of the sleep. It is the thread
 *           that puts the machine to sleep, in snapshot mode or in normal mode with a counter in
 *           its group. Or it runs in ring 3, and is blocked meanwhile.
 * Failure:  a trace where the thread is not, none where it is, or as in modes.c. The host also
 *           finds every step of the ring 3 thread in its trace, in order.
 */
#include "drivers/counter/counter.h"
#include "kernel/cpu/msr.h"
#include "kernel/cpu/smp.h"
#include "kernel/lib/random.h"
#include "kernel/sched/futex.h"
#include "kernel/user/calls.h"
#include "kernel/user/process.h"
#include "tests/harness/expect.h"
#include "tests/harness/pt/trace_export.h"
#include "tests/harness/pt/witness.h"
#include "tests/harness/pt/workload.h"
#include "tests/pt/walk.h"

/* A leg is what the thread walks between two blocks: on CPU 0, on the last CPU, and on 0 again. */
enum { LEG_STEPS = 8, LEGS_EACH_SIDE = 3, LEGS = 2 * LEGS_EACH_SIDE };

enum { PERIOD = 20000, PERIODS_RUN = 3, LAPS_AWAY = 2 };

/* In the process. */
struct route {
    uint32_t legs_wanted, legs_done;
    uint8_t steps[LEGS * LEG_STEPS];
};

struct walker {
    struct thread *thread;
    struct route *route;
};

/* The one trace may start on any CPU, and each start is contained. */
static void witness_every_enable(struct cycle *cycle, const struct probe_point *point)
{
    if (point == &probe_pt_enable)
        witness_enable(cycle, boot_tracer(cycle));
}

static void read_ctl(void *ctl)
{
    *(uint64_t *)ctl = registers_read().ctl;
}

static bool expect_tracing(struct test *t, unsigned cpu, bool expected, const char *when)
{
    uint64_t ctl = 0;

    if (!smp_call(cpu, read_ctl, &ctl))
        test_error(t, "cpu %u did not answer", cpu);
    return test_ok(t) &&
           expect_eq(t, ctl & RTIT_CTL_TRACE_EN, expected, "TraceEn on cpu %u %s", cpu, when);
}

/* The member of the trace's group, if it has one. */
struct member {
    struct event event;
    bool is_open;
    unsigned cpu;
    uint64_t samples_there;
};

static void count_sample(struct event *event, const struct event_sample *sample)
{
    struct member *member = container_of(event, struct member, event);

    (void)sample;
    member->samples_there += this_cpu()->index == member->cpu;
}

/* In normal mode it goes round the buffer, so the driver and the reader both work there. */
static void trace_on_last_cpu(void *context)
{
    struct cycle *cycle = context;
    struct member *member = cycle->context;
    struct tracer *tracer = boot_tracer(cycle);
    unsigned cpu = this_cpu()->index;
    size_t size = aux_size(&tracer->aux);
    uint64_t head = load_acquire(tracer->aux.head);

    if ((cpu != 0 && !expect_tracing(cycle->t, 0, false, "after the thread had left it")) ||
        !expect_tracing(cycle->t, cpu, true, "when the thread came there"))
        return;
    if (tracer->aux.snapshot)
        return tracer_run(tracer, KIB);
    member->samples_there = 0;
    workload_run(&tracer->random, (size_t)PERIODS_RUN * PERIOD);
    tracer_run(tracer, LAPS_AWAY * size);
    expect_range(cycle->t, load_acquire(tracer->aux.head) - head, size, UINT64_MAX,
                 "bytes of trace on cpu %u", cpu);
    if (member->is_open)
        expect_range(cycle->t, load_acquire(member->samples_there), 1, UINT64_MAX,
                     "samples of the group's counter on cpu %u", cpu);
}

/* The counter runs for the visit alone, since its NMIs would add to what the witnesses measure. */
static void visit_last_cpu(struct cycle *cycle)
{
    struct member *member = cycle->context;

    member->cpu = cpu_last_chosen();
    if (member->is_open)
        event_enable(&member->event);
    if (!thread_run_on(member->cpu, trace_on_last_cpu, cycle))
        test_error(cycle->t, "cpu %u is offline", member->cpu);
    if (member->is_open)
        event_disable(&member->event);
}

static void visit_and_sleep(struct cycle *cycle)
{
    visit_last_cpu(cycle);
    cycle_sleep(cycle);
}

static void follow_own_thread(struct cycle *cycle)
{
    struct member *member = cycle->context;
    struct tracer *tracer = boot_tracer(cycle);

    if (!tracer->event.thread)
        event_follow(&tracer->event, thread_current());
    if (tracer->aux.snapshot || counter_unavailable())
        return;
    member->event = (struct event){.config = PERFEVTSEL_OS,
                                   .leader = &tracer->event,
                                   .sample_period = PERIOD,
                                   .sample_limit = UINT64_MAX,
                                   .sampled = count_sample};
    test_step(cycle->t, "adding the cycles counter; disable=counter would leave it alone");
    member->is_open = !event_open(&member->event, "cycles");
}

static void close_member(struct cycle *cycle)
{
    struct member *member = cycle->context;

    if (member->is_open)
        event_close(&member->event);
    member->is_open = false;
}

/* With one CPU the test still passes, so the verdict must not seem to cover a move. */
static void summarise(struct test *t, const char *what)
{
    if (cpu_last_chosen())
        test_summary(t, "%s followed its thread to cpu %u and back, before and after the sleep.",
                     what, cpu_last_chosen());
    else
        test_summary(t, "%s followed its thread on cpu 0. No move between CPUs was tested.", what);
}

static void follow_across_sleep(struct test *t, const struct trace_shape *shape)
{
    struct subject_steps steps = trace_steps;
    struct trace trace = {.subject.steps = &steps, .shape = shape};
    struct member member = {0};

    steps.at_probe = witness_every_enable;
    sleep_test(t, chosen_state(), &trace.subject,
               &(struct scenario){.context = &member,
                                  .before_cycle = follow_own_thread,
                                  .around_sleep = visit_and_sleep,
                                  .after_sleep = visit_last_cpu,
                                  .after_cycle = close_member});
    summarise(t, member.samples_there ? "A group of a trace and a counter" : "A trace");
}

static void thread_running(struct test *t)
{
    follow_across_sleep(t, &snapshot_topa);
}

static void thread_normal(struct test *t)
{
    follow_across_sleep(t, &normal_topa);
}

static void walk_in_ring3(void *argument)
{
    struct route *route = argument;

    for (uint32_t leg = 0;; store_release(route->legs_done, ++leg)) {
        while (load_acquire(route->legs_wanted) == leg)
            sys_futex_wait(&route->legs_wanted, FUTEX_PRIVATE, leg, FOREVER);
        walk(&route->steps[(size_t)(leg % LEGS) * LEG_STEPS], LEG_STEPS, 0);
    }
}

static bool await_block(struct test *t, const struct walker *walker)
{
    const struct route *route = walker->route;

    if (!poll_until(
            (thread_sleep(MILLISECOND), load_acquire(route->legs_done) == route->legs_wanted &&
                                            load_acquire(walker->thread->place) == THREAD_BLOCKED),
            CPU_ANSWER_NS))
        test_error(t, "the thread in ring 3 did not get to its next wait");
    return test_ok(t);
}

static bool walk_leg(struct cycle *cycle, unsigned cpu)
{
    const struct walker *walker = cycle->context;

    thread_pin(walker->thread, cpu);
    irq_disable();
    walker->route->legs_wanted++;
    futex_wake((uintptr_t)&walker->route->legs_wanted, FUTEX_PRIVATE, 1);
    irq_enable();
    return await_block(cycle->t, walker) &&
           expect_tracing(cycle->t, cpu, false, "with the thread blocked");
}

/* Each cycle's trace starts at the front of the buffer, with a PSB, and never gets round it. */
static bool walk_up_to_sleep(struct cycle *cycle)
{
    const struct walker *walker = cycle->context;
    struct tracer *tracer = boot_tracer(cycle);

    if (!tracer->event.thread)
        event_follow(&tracer->event, walker->thread);
    for (size_t i = 0; i < ARRAY_SIZE(walker->route->steps); i++)
        walker->route->steps[i] = random_below(&tracer->random, TRACE_WAYPOINTS);
    tracer->event.config = (tracer->event.config & ~RTIT_CTL_OS) | RTIT_CTL_USER;
    tracer->aux.head = 0;
    tracer->evidence = (struct evidence){.stage = STAGE_SLEEPING};
    msr_write(IA32_RTIT_STATUS, 0);
    tracer_start(tracer);

    bool walked = walk_leg(cycle, 0) && walk_leg(cycle, cpu_last_chosen()) && walk_leg(cycle, 0);

    tracer->evidence.running = registers_freeze();
    return walked;
}

/* The trace restarts only when the thread runs, so the witnesses of the wake run here. */
static void walk_on_after_sleep(struct cycle *cycle)
{
    struct tracer *tracer = boot_tracer(cycle);

    irq_disable();
    cycle_check_memory(cycle, false);
    witness_restore(cycle, tracer);
    irq_enable();
    walk_leg(cycle, 0);
    irq_disable();
    witness_resume(cycle, tracer);
    irq_enable();
    if (tracer->evidence.stage == STAGE_RUNNING_ON && walk_leg(cycle, cpu_last_chosen()))
        walk_leg(cycle, 0);
}

static void stop_walker_trace(struct cycle *cycle)
{
    witness_stop(boot_tracer(cycle));
    cycle_check_memory(cycle, false);
    containment_end(&trace_of(cycle)->containment);
}

static void export_route(struct cycle *cycle)
{
    const struct route *route = ((const struct walker *)cycle->context)->route;
    struct tracer *tracer = boot_tracer(cycle);

    aux_copy(&tracer->aux, 0, tracer->after, tracer->aux.head);
    trace_export(cycle->t, &(struct trace_export){
                               .bytes = tracer->after,
                               .size = tracer->aux.head,
                               .sleep_at = tracer->evidence.sleep_position,
                               .least_instructions = LEG_STEPS,
                               .path = {waypoint(0), WAYPOINT_SPACING, route->steps,
                                        ARRAY_SIZE(route->steps)},
                           });
}

static bool start_walker(struct test *t, struct process *process, struct walker *walker)
{
    /* Locked, since the memory checker may take every free page. */
    if (process && space_lock_all(&process->space, LOCK_FUTURE) == 0) {
        process_enter(process);
        walker->route = process_map_touched(process, sizeof(*walker->route));
    }
    if (walker->route)
        walker->thread = process_add_thread(process, "walker", walk_in_ring3, walker->route);
    if (!walker->thread) {
        test_error(t, "out of memory for a process");
        return false;
    }
    thread_start(walker->thread);
    return await_block(t, walker);
}

static void thread_blocked(struct test *t)
{
    struct subject_steps steps = trace_steps;
    struct trace trace = {.subject.steps = &steps, .shape = &snapshot_topa};
    struct process *process = process_create();
    struct walker walker = {0};

    steps.start = walk_up_to_sleep;
    steps.before_suspend = steps.resumed = NULL;
    steps.restored = NULL;
    steps.finish = stop_walker_trace;
    steps.send_evidence = export_route;
    steps.at_probe = witness_every_enable;
    if (start_walker(t, process, &walker))
        sleep_test(t, chosen_state(), &trace.subject,
                   &(struct scenario){.context = &walker, .after_sleep = walk_on_after_sleep});
    process_destroy(process);
    summarise(t, "A trace of ring 3");
}

TEST(thread_running, 155, "suspend.thread-running",
     "a trace follows its thread across CPUs, and through the S3 that the thread starts",
     TOPA_ACROSS_SLEEP);
TEST(thread_normal, 155, "suspend.thread-normal",
     "a normal-mode trace, grouped with a counter if there is one, follows its thread through S3",
     TOPA_ACROSS_SLEEP);
TEST(thread_blocked, 155, "suspend.thread-blocked",
     "the trace of a ring 3 thread that is blocked during S3 goes on when the thread next runs",
     TOPA_ACROSS_SLEEP);
