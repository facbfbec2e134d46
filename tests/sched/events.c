/*
 * Hazard:   an event counts another thread's or CPU's doings, or samples the wrong ones.
 * Stimulus: known numbers of waits, by two threads on two CPUs.
 * Failure:  a wrong count, or a sample with the wrong call site or thread.
 */
#include "tests/sched/counter.h"
#include "tests/sched/pool.h"

/* Powers of two, so that a wrong sum shows whose waits went astray. */
enum { OWN_HERE = 1, OWN_THERE = 2, OTHERS_HERE = 4, OTHERS_THERE = 8, DISABLED = 16 };
enum { PERIOD = 5, SAMPLES = 4 };

static __attribute__((noinline)) void wait_times(void *times)
{
    struct wait_queue queue = {0};

    for (uintptr_t i = 0; i < (uintptr_t)times; i++)
        sleep_on_for(&queue, 0);
}

static void let_other_wait(struct test *t, unsigned cpu, uintptr_t times)
{
    struct thread_pool pool = {.t = t};
    struct thread *other = pool_add(&pool, "other", wait_times, (void *)times, cpu, ABOVE_TEST);

    /* Once it has, joining it is no wait. */
    if (other && !eventually(load_acquire(other->ended.done)))
        test_error(t, "a thread on CPU %u did not end", cpu);
    pool_join(&pool);
}

static void events_scope(struct test *t)
{
    struct counter of_thread, of_cpu;
    unsigned far = cpu_last_online();

    counter_start(&of_thread, "wait", SOFTWARE_PER_THREAD, 0);
    counter_start(&of_cpu, "wait", SOFTWARE_PER_CPU, 0);
    wait_times((void *)OWN_HERE);
    let_other_wait(t, 0, OTHERS_HERE);
    if (far) {
        thread_run_on(far, wait_times, (void *)OWN_THERE);
        let_other_wait(t, far, OTHERS_THERE);
    }
    event_disable(&of_thread.event);
    event_disable(&of_cpu.event);
    wait_times((void *)DISABLED);
    expect_eq(t, counter_stop(&of_thread), OWN_HERE + (far ? OWN_THERE : 0),
              "waits of this thread");
    expect_eq(t, counter_stop(&of_cpu), OWN_HERE + OTHERS_HERE, "waits on this CPU");
    test_pass(t);
}

static void events_sampling(struct test *t)
{
    struct counter counter;
    uintptr_t times = (SAMPLES + 1) * PERIOD - 1;

    counter_start(&counter, "wait", SOFTWARE_PER_THREAD, PERIOD);
    wait_times((void *)times);
    expect_eq(t, counter_stop(&counter), times, "waits");
    expect_eq(t, counter.samples, SAMPLES, "samples");
    if (test_ok(t) && (!counter_sampled_in(&counter, (uintptr_t)wait_times) ||
                       counter.last.thread != thread_current()))
        test_fail(t, "a sample names the site %#lx and thread %s, which did not wait",
                  counter.last.site, counter.last.thread->name);
    test_pass(t);
}

TEST(events_scope, 340, "sched.events-scope", "an event follows its thread, or stays with its CPU");
TEST(events_sampling, 340, "sched.events-sampling",
     "an event samples the call site and thread at every so many counts");
