/*
 * Hazard:   a CPU that is taken for another, loses work when it goes offline, or hangs the run by
 *           not answering.
 * Stimulus: calls to each CPU; each taken offline and back with a thread pinned to it; one taken
 *           offline with a timer pending; and one that is kept deaf, with interrupts off.
 * Failure:  a call ran in the wrong place or too late, a thread or timer was stranded, or the deaf
 *           CPU was not named.
 */
#include "drivers/irq/lapic.h"
#include "tests/sched/pool.h"

enum { DEAF_ANSWER_MS = 20 };

static void read_apic_id(void *id)
{
    *(uint32_t *)id = lapic_id();
}

static void count_call(void *calls)
{
    __sync_fetch_and_add((unsigned *)calls, 1);
}

static void cpus(struct test *t)
{
    unsigned calls = 0;

    for_each_cpu (index) {
        uint32_t id;

        if (!smp_call(index, read_apic_id, &id))
            test_error(t, "CPU %u (APIC ID %#x) did not answer", index, cpu_apic_id(index));
        else
            expect_hex(t, id, cpu_apic_id(index), "the APIC ID that a call to CPU %u ran on",
                       index);
    }
    if (smp_call_all(count_call, &calls))
        expect_eq(t, calls, cpu_online_count(), "CPUs that ran a call to all");
    test_summary(t, "Every CPU answered: %u in all, the last with APIC ID %#x.", cpu_count(),
                 cpu_apic_id(cpu_count() - 1));
    test_pass(t);
}

static bool succeeds(struct test *t, bool (*change)(unsigned, struct text *), unsigned cpu)
{
    struct text error = TEXT(TEST_TEXT_MAX);

    if (change(cpu, &error))
        return true;
    test_error(t, "%s", error.data);
    return false;
}

static void expect_on(struct test *t, const struct spinner *spinner, unsigned cpu, const char *when)
{
    if (test_ok(t) && !eventually(load_acquire(spinner->cpu) == cpu))
        test_fail(t, "%s, its thread does not run on CPU %u", when, cpu);
}

static void replug(struct test *t, unsigned cpu)
{
    struct thread_pool pool = {.t = t};
    struct spinner spinner;
    unsigned calls = 0;

    test_context(t, "CPU %u", cpu);
    if (!pool_add_spinner(&pool, &spinner, cpu, BELOW_TEST))
        return;
    expect_on(t, &spinner, cpu, "at first");
    if (succeeds(t, cpu_take_offline, cpu)) {
        if (smp_call(cpu, count_call, &calls) || calls)
            test_fail(t, "it ran a call while offline");
        expect_on(t, &spinner, 0, "while it is offline");
    }
    if (succeeds(t, cpu_bring_online, cpu))
        expect_on(t, &spinner, cpu, "once it is back");
    pool_join(&pool);
}

static void hotplug(struct test *t)
{
    struct text refusal = TEXT(64);

    if (!have_second_cpu(t))
        return;
    if (cpu_take_offline(0, &refusal))
        test_fail(t, "the boot CPU was allowed to go offline");
    for_each_online_cpu (index)
        if (index && test_ok(t))
            replug(t, index);
    test_pass(t);
}

static void start_timer(void *context)
{
    struct timer *timer = context;

    timer_start(timer, timer->due);
}

/* False if the timer ran out too soon to show anything. */
static bool leave_with_timer(struct test *t, unsigned cpu, uint64_t delay_ns)
{
    struct flag_timer alarm = {.timer = {.expired = raise_flag, .due = time_after(delay_ns)}};
    bool pending = smp_call(cpu, start_timer, &alarm.timer) && succeeds(t, cpu_take_offline, cpu) &&
                   !load_acquire(alarm.expired);

    if (pending) {
        thread_sleep(delay_ns); /* a later timer in the same queue */
        if (!load_acquire(alarm.expired))
            test_fail(t, "a timer of CPU %u was lost when that went offline", cpu);
    }
    irq_disable();
    timer_cancel(&alarm.timer);
    irq_enable();
    succeeds(t, cpu_bring_online, cpu);
    return pending;
}

static void hotplug_timers(struct test *t)
{
    if (!have_second_cpu(t))
        return;
    for (uint64_t delay = TICK_NS; test_ok(t) && delay <= 2 * CPU_ANSWER_NS; delay *= 2)
        if (leave_with_timer(t, cpu_last_online(), delay))
            return test_pass(t);
    test_error(t, "the CPU never went offline before its timer ran out");
}

struct deafness {
    struct thread_pool pool;
    bool begun;
};

static void be_deaf(void *context)
{
    struct deafness *deafness = context;

    irq_disable();
    store_release(deafness->begun, true);
    poll_until((cpu_relax(), load_acquire(deafness->pool.stopping)), 60 * SECOND);
    irq_enable();
}

static void expect_named(struct test *t, unsigned cpu, bool succeeded, const char *what)
{
    struct text seen = TEXT(128), expected = TEXT(128);

    text_add(&expected, "CPU %u (APIC ID %#x) %s", cpu, cpu_apic_id(cpu), what);
    cpu_take_failure(&seen);
    expect_text(t, succeeded ? "success" : seen.data, expected.data, "the failure");
}

static void deaf_cpu(struct test *t)
{
    struct deafness deafness = {.pool.t = t};
    struct text error = TEXT(TEST_TEXT_MAX);
    uint64_t answer_ms = options.answer_ms;
    unsigned cpu = cpu_last_online(), calls = 0;

    if (cpu_take_failure(&error))
        return test_error(t, "%s", error.data);
    if (!have_second_cpu(t) ||
        !pool_add(&deafness.pool, "deaf", be_deaf, &deafness, cpu, ABOVE_TEST))
        return;
    test_step(t, "keeping a CPU deaf, so two failures are due");
    if (eventually(load_acquire(deafness.begun))) {
        options.answer_ms = DEAF_ANSWER_MS;
        expect_named(t, cpu, smp_call(cpu, count_call, &calls), "did not answer a call");
        expect_named(t, cpu, cpu_take_offline(cpu, &error), "did not go offline");
        options.answer_ms = answer_ms;
    } else {
        test_error(t, "no thread runs on CPU %u", cpu);
    }
    pool_join(&deafness.pool);
    if (succeeds(t, cpu_bring_online, cpu) && smp_call(cpu, count_call, &calls))
        expect_eq(t, calls, 1, "calls that ran, of one given up and one answered");
    test_pass(t);
}

TEST(cpus, 300, "sched.cpus", "every CPU in the MADT answers, with its own APIC ID");
TEST(hotplug, 320, "sched.hotplug", "each CPU goes offline and comes back, and its thread with it");
TEST(hotplug_timers, 320, "sched.hotplug-timers", "a timer outlives its CPU");
TEST(deaf_cpu, 320, "sched.deaf-cpu", "a CPU that does not answer is named, and hangs nothing");
