#include "tests/sched/crew.h"

#include "kernel/time/watchdog.h"

struct flag_timer {
    struct timer timer;
    bool expired;
};

struct thread *crew_add(struct crew *crew, const char *name, void (*function)(void *context),
                        void *context, unsigned cpu, unsigned priority)
{
    struct thread *thread = crew->size < CREW_MAX ? thread_create(name, function, context) : NULL;

    if (!thread) {
        test_error(crew->t, "no memory for the thread %s", name);
        return NULL;
    }
    crew->members[crew->size++] = thread;
    if (cpu != ANY_CPU)
        thread_pin(thread, cpu);
    thread_set_priority(thread, priority);
    thread_start(thread);
    return thread;
}

void crew_dismiss(struct crew *crew)
{
    store_release(crew->dismissed, true);
    while (crew->size)
        thread_join(crew->members[--crew->size]);
    crew->dismissed = false;
    watchdog_feed();
}

static void spin(void *context)
{
    struct spinner *spinner = context;

    while (!load_acquire(spinner->crew->dismissed)) {
        store_release(spinner->cpu, this_cpu()->index);
        store_release(spinner->spins, spinner->spins + 1);
        cpu_relax();
    }
}

bool crew_add_spinner(struct crew *crew, struct spinner *spinner, unsigned cpu, unsigned priority)
{
    *spinner = (struct spinner){.crew = crew, .cpu = ANY_CPU};
    spinner->thread = crew_add(crew, "spinner", spin, spinner, cpu, priority);
    return spinner->thread;
}

static void raise_flag(struct timer *timer)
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

unsigned far_cpu(void)
{
    unsigned last = 0;

    for_each_online_cpu (index)
        last = index;
    return last;
}

bool have_second_cpu(struct test *t)
{
    if (!far_cpu())
        test_skip(t, "only one CPU is online");
    return far_cpu();
}
