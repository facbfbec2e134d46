/*
 * Hazard:   a sleep resets the performance counters and IA32_DS_AREA. An event that nobody programs
 *           again falls silent, and one that is programmed blindly takes firmware's counter.
 * Stimulus: a cycles event samples on the first and the last CPU, before and after the sleep.
 * Failure:  too few samples, a lost IA32_DS_AREA, or a change to a counter that was firmware's.
 * The control leaves the event as the wake left it, and passes if it then takes no sample.
 */
#include "drivers/counter/counter.h"

#include "kernel/cpu/msr.h"
#include "kernel/cpu/smp.h"
#include "kernel/log/log.h"
#include "tests/harness/expect.h"
#include "tests/harness/pt/workload.h"
#include "tests/harness/sleep/engine.h"

/* A round of the workload takes more than a cycle, so it lasts more than PERIODS_RUN periods. */
enum { PERIOD = 100000, PERIODS_RUN = 4, LEAST_SAMPLES = PERIODS_RUN - 1 };

struct counting_cpu {
    unsigned index;
    struct event event;
    const char *problem; /* why the event did not open */
    uint64_t random, samples, samples_before, samples_after;
    uint64_t ds_area_found, ds_area_before, ds_area_after;
};

struct counting {
    struct subject subject;
    struct counting_cpu cpus[2], *cpus_end;

    /* Of the boot CPU: the event selects at the wake, and after the event was disabled. */
    uint64_t at_wake[COUNTERS_MAX], at_end[COUNTERS_MAX];
    uint64_t ds_area_at_wake;
};

#define OWN_SELECT (PERFEVTSEL_CYCLES | PERFEVTSEL_OS | PERFEVTSEL_INT | PERFEVTSEL_EN)

static struct counting *counting_of(const struct cycle *cycle)
{
    return container_of(cycle->subject, struct counting, subject);
}

static void count_sample(struct event *event, const struct event_sample *sample)
{
    (void)sample;
    container_of(event, struct counting_cpu, event)->samples++;
}

static uint64_t samples_in_workload(struct counting_cpu *cpu)
{
    uint64_t before = load_acquire(cpu->samples);

    workload_run(&cpu->random, (size_t)PERIODS_RUN * PERIOD);
    return load_acquire(cpu->samples) - before;
}

static uint64_t read_ds_area(void)
{
    return counter_has_ds_area() ? msr_read(IA32_DS_AREA) : 0;
}

static void read_selects(uint64_t *selects)
{
    for (unsigned n = 0; n < counter_count(); n++)
        msr_try_read(IA32_PERFEVTSEL(n), &selects[n]);
}

static bool open(struct cycle *cycle)
{
    struct counting *counting = counting_of(cycle);

    counting->subject.name = "counter";
    counting->cpus[1].index = cpu_last_chosen();
    counting->cpus_end = counting->cpus + (counting->cpus[1].index ? 2 : 1);
    return true;
}

/* Nothing is ever stored in the area, since BTS and PEBS stay off. */
static void start_on_cpu(void *context)
{
    static _Alignas(CACHE_LINE_SIZE) uint8_t empty_area[256];
    struct counting_cpu *cpu = context;

    cpu->problem = event_open(&cpu->event, "cycles");
    if (cpu->problem)
        return;
    cpu->ds_area_found = read_ds_area();
    if (counter_has_ds_area() && !cpu->ds_area_found)
        msr_write(IA32_DS_AREA, (uintptr_t)empty_area);
    cpu->ds_area_before = read_ds_area();
    event_enable(&cpu->event);
    cpu->samples_before = samples_in_workload(cpu);
}

static bool start(struct cycle *cycle)
{
    struct counting *counting = counting_of(cycle);

    test_step(cycle->t, "starting the cycles counter; disable=counter would leave it alone");
    for (struct counting_cpu *cpu = counting->cpus; cpu < counting->cpus_end; cpu++) {
        /* Never throttled: the unthrottle would program the counter, and so hide a lost one. */
        *cpu = (struct counting_cpu){
            .index = cpu->index,
            .event = {.config = PERFEVTSEL_OS,
                      .sample_period = PERIOD,
                      .sample_limit = UINT64_MAX,
                      .sampled = count_sample},
        };
        if (!smp_call(cpu->index, start_on_cpu, cpu))
            test_error(cycle->t, "cpu %u did not answer", cpu->index);
        else if (cpu->problem)
            test_error(cycle->t, "cpu %u cannot count cycles: %s", cpu->index, cpu->problem);
        else
            expect_range(cycle->t, cpu->samples_before, LEAST_SAMPLES, UINT64_MAX,
                         "samples on cpu %u before the sleep", cpu->index);
    }
    return test_ok(cycle->t);
}

static void at_wake(struct cycle *cycle)
{
    read_selects(counting_of(cycle)->at_wake);
    counting_of(cycle)->ds_area_at_wake = read_ds_area();
}

static void finish_on_cpu(void *context)
{
    struct counting_cpu *cpu = context;

    cpu->samples_after = samples_in_workload(cpu);
    cpu->ds_area_after = read_ds_area();
    event_close(&cpu->event);
    if (cpu->ds_area_before)
        msr_write(IA32_DS_AREA, cpu->ds_area_found);
}

static void finish(struct cycle *cycle)
{
    struct counting *counting = counting_of(cycle);

    for (struct counting_cpu *cpu = counting->cpus; cpu < counting->cpus_end; cpu++)
        if (cpu->event.source && !smp_call(cpu->index, finish_on_cpu, cpu))
            test_error(cycle->t, "cpu %u did not come back", cpu->index);
    read_selects(counting->at_end);
}

static void judge_control(struct cycle *cycle)
{
    const struct counting *counting = counting_of(cycle);

    for (unsigned n = 0; n < COUNTERS_MAX; n++)
        if (counting->at_wake[n] == OWN_SELECT)
            return test_skip(cycle->t, "the counter survived %s, so the hazard was not exercised",
                             cycle->state->title);
    if (counting->cpus[0].samples_after)
        test_error(cycle->t, "the control is blind: the counter was lost, yet took %lu samples",
                   counting->cpus[0].samples_after);
    test_summary(cycle->t,
                 "After the sleep, a counter that was not programmed again took no sample.");
}

static void judge_driver(struct cycle *cycle)
{
    struct counting *counting = counting_of(cycle);
    const char *ds_area = "IA32_DS_AREA was put back";

    for (struct counting_cpu *cpu = counting->cpus; cpu < counting->cpus_end; cpu++) {
        expect_range(cycle->t, cpu->samples_after, LEAST_SAMPLES, UINT64_MAX,
                     "samples on cpu %u after the sleep", cpu->index);
        expect_hex(cycle->t, cpu->ds_area_after, cpu->ds_area_before,
                   "IA32_DS_AREA on cpu %u after the sleep", cpu->index);
    }
    for (unsigned n = 0; n < COUNTERS_MAX; n++)
        if (counting->at_wake[n] & PERFEVTSEL_EN && counting->at_wake[n] != OWN_SELECT)
            expect_hex(cycle->t, counting->at_end[n], counting->at_wake[n],
                       "IA32_PERFEVTSEL%u, which firmware had enabled", n);
    if (!counting->cpus[0].ds_area_before)
        ds_area = "the CPU has no IA32_DS_AREA";
    else if (counting->ds_area_at_wake == counting->cpus[0].ds_area_before)
        ds_area = "IA32_DS_AREA was never lost";
    test_summary(cycle->t,
                 "The cycles counter sampled again after the sleep, on %zu of %u CPUs, and %s.",
                 (size_t)(counting->cpus_end - counting->cpus), cpu_count(), ds_area);
}

static void judge(struct cycle *cycle)
{
    struct counting *counting = counting_of(cycle);

    if (!test_ok(cycle->t))
        return;
    for (struct counting_cpu *cpu = counting->cpus; cpu < counting->cpus_end; cpu++)
        log_note("counter: cpu=%u samples_before=%lu samples_after=%lu ds_area_before=%#lx "
                 "ds_area_after=%#lx",
                 cpu->index, cpu->samples_before, cpu->samples_after, cpu->ds_area_before,
                 cpu->ds_area_after);
    (cycle->scenario->control_without ? judge_control : judge_driver)(cycle);
}

static void count_across_sleep(struct test *t, uint64_t without)
{
    static const struct subject_steps steps = {
        .open = open, .start = start, .at_wake = at_wake, .finish = finish, .judge = judge};
    static struct counting counting; /* not on the stack: a CPU that hangs keeps its event */

    counting = (struct counting){.subject.steps = &steps};
    sleep_test(t, chosen_state(), &counting.subject,
               &(struct scenario){.control_without = without});
}

static void control_counter(struct test *t)
{
    count_across_sleep(t, BIT(SAFEGUARD_COUNTER_RESTART) | BIT(SAFEGUARD_DS_AREA));
}

static void counter(struct test *t)
{
    count_across_sleep(t, 0);
}

TEST(control_counter, 190, "suspend.control-counter",
     "a cycles counter that is not programmed again after S3 must fall silent",
     .needs = NEED_SLEEP | NEED_COUNTER, .sleeps = SLEEPS_ONCE);
TEST(counter, 190, "suspend.counter",
     "the cycles counter samples again after S3, and IA32_DS_AREA is put back",
     .needs = NEED_SLEEP | NEED_COUNTER, .control = "suspend.control-counter",
     .sleeps = SLEEPS_EACH_CYCLE);
