/*
 * Hazard:   S3, and starting a CPU again, reset SYSCALL's registers, the TSS and CR3.
 * Stimulus: one thread spins in ring 3 and one on each CPU waits on a futex, while the machine
 *           sleeps or every CPU but the first goes offline and comes back.
 * Failure:  a register was lost, or a thread did not go on where it was.
 */
#include "kernel/cpu/msr.h"
#include "kernel/cpu/smp.h"
#include "kernel/sched/futex.h"
#include "tests/futex/fixture.h"
#include "tests/harness/sleep/engine.h"

enum { WAITERS_MAX = 64 };

static const struct {
    uint32_t number;
    const char *name;
} msrs[] = {
    {MSR_EFER, "IA32_EFER"},
    {MSR_STAR, "IA32_STAR"},
    {MSR_LSTAR, "IA32_LSTAR"},
    {MSR_FMASK, "IA32_FMASK"},
};

static void read_msrs(void *values)
{
    for (size_t i = 0; i < ARRAY_SIZE(msrs); i++)
        ((uint64_t *)values)[i] = msr_read(msrs[i].number);
}

static void expect_msrs(struct fixture *fixture, const uint64_t *expected)
{
    for_each_online_cpu (cpu) {
        uint64_t seen[ARRAY_SIZE(msrs)];

        test_context(fixture->t, "cpu %u", cpu);
        if (test_ok(fixture->t) && smp_call(cpu, read_msrs, seen))
            for (size_t i = 0; i < ARRAY_SIZE(msrs); i++)
                expect_hex(fixture->t, seen[i], expected[i], "%s", msrs[i].name);
    }
}

/* No thread makes a system call until the registers have been checked. */
static void carry_threads_across(struct test *t, void (*transition)(struct test *t))
{
    struct fixture fixture;
    struct caller waiters[WAITERS_MAX];
    uint64_t before[ARRAY_SIZE(msrs)];
    unsigned count = 0;

    if (!fixture_open(&fixture, t))
        return;

    uint64_t *spins = (uint64_t *)&fixture.words[2];

    for_each_online_cpu (cpu)
        if (count < WAITERS_MAX) {
            waiters[count] = caller_on(&fixture, PRIORITY_NORMAL, cpu);
            expect_call(waiters[count++], WAIT(fixture.words, 0), BLOCKED, "a wait");
        }
    fixture_start(&fixture, spin_and_count, spins, PRIORITY_LOWEST, cpu_last_online());
    read_msrs(before);
    if (fixture_await(&fixture, load_acquire(*spins), "the spinner's start"))
        transition(t);
    expect_msrs(&fixture, before);

    uint64_t spins_before = load_acquire(*spins);

    fixture_await(&fixture, load_acquire(*spins) > spins_before, "the spinner to go on");
    for (unsigned i = 0; i < count && test_ok(t); i++) {
        test_context(t, "cpu %u", waiters[i].thread->only_cpu);
        expect_outcome(waiters[i], BLOCKED, "the wait");
        irq_disable();
        futex_wake((uintptr_t)fixture.words, FUTEX_PRIVATE, 1);
        irq_enable();
        expect_outcome(waiters[i], 0, "the wait");
        expect_call(waiters[i], WAIT(fixture.words, 1), ERROR_CHANGED, "a new call");
        if (test_ok(t))
            expect_eq(t, waiters[i].thread->ran_on, waiters[i].thread->only_cpu, "its CPU");
    }
    fixture_close(&fixture);
}

static void restart_other_cpus(struct test *t)
{
    struct text error = TEXT(TEST_TEXT_MAX);

    test_step(t, "taking the other CPUs offline and back");
    cpus_take_others_offline(&error);
    cpus_bring_others_back(&error);
    if (error.length)
        test_error(t, "%s", error.data);
}

static void hotplug(struct test *t)
{
    if (cpu_online_count() < 2)
        return test_skip(t, "it needs a second CPU");
    carry_threads_across(t, restart_other_cpus);
}

TEST(hotplug, 440, "futex.hotplug", "threads in ring 3 go on after their CPU was offline");

static void sleep_once(struct test *t)
{
    sleep_test(t, &state_s3, NULL, &(struct scenario){.last_cycle = 1});
}

static void s3(struct test *t)
{
    carry_threads_across(t, sleep_once);
}

TEST(s3, 441, "futex.s3", "threads in ring 3 go on after S3", .needs = NEED_SLEEP,
     .sleeps = SLEEPS_ONCE);
