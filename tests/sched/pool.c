#include "tests/sched/pool.h"

#include "kernel/time/watchdog.h"

struct thread *pool_add(struct thread_pool *pool, const char *name, void (*function)(void *context),
                        void *context, unsigned cpu, unsigned priority)
{
    struct thread *thread = pool->size < POOL_MAX ? thread_create(name, function, context) : NULL;

    if (!thread) {
        test_error(pool->t, "no memory for the thread %s", name);
        return NULL;
    }
    pool->members[pool->size++] = thread;
    if (cpu != ANY_CPU)
        thread_pin(thread, cpu);
    thread_set_priority(thread, priority);
    thread_start(thread);
    return thread;
}

void pool_join(struct thread_pool *pool)
{
    store_release(pool->stopping, true);
    while (pool->size)
        thread_join(pool->members[--pool->size]);
    pool->stopping = false;
    watchdog_feed();
}

static void spin(void *context)
{
    struct spinner *spinner = context;

    while (!load_acquire(spinner->pool->stopping)) {
        store_release(spinner->cpu, this_cpu()->index);
        store_release(spinner->spins, spinner->spins + 1);
        cpu_relax();
    }
}

bool pool_add_spinner(struct thread_pool *pool, struct spinner *spinner, unsigned cpu,
                      unsigned priority)
{
    *spinner = (struct spinner){.pool = pool, .cpu = ANY_CPU};
    spinner->thread = pool_add(pool, "spinner", spin, spinner, cpu, priority);
    return spinner->thread;
}

void raise_flag(struct timer *timer)
{
    store_release(container_of(timer, struct flag_timer, timer)->expired, true);
}

/* A tick falls due before a timer that is a tick away, and shares its interrupt at the latest. */
void spin_for_ticks(unsigned ticks)
{
    for (; ticks; ticks--) {
        struct flag_timer flag = {.timer.expired = raise_flag};

        irq_disable();
        timer_start(&flag.timer, time_after(TICK_NS));
        irq_enable();
        while (!load_acquire(flag.expired))
            cpu_relax();
    }
}

bool have_second_cpu(struct test *t)
{
    if (!cpu_last_online())
        test_skip(t, "only one CPU is online");
    return cpu_last_online();
}
