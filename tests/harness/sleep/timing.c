#include "tests/harness/sleep/timing.h"

#include "drivers/firmware/sleep_time.h"
#include "drivers/firmware/wake_audit.h"
#include "kernel/cpu/smp.h"
#include "kernel/power/phase.h"
#include "kernel/power/syscore.h"
#include "kernel/sched/thread.h"

enum { PHASES_MAX = 24 };

static struct {
    bool running;
    size_t count;
    struct timed_phase {
        enum phase phase;
        uint64_t ticks, waits;
    } phases[PHASES_MAX];
    uint64_t phase_tsc, phase_waits; /* as the latest one began */
    unsigned pauses;
    uint64_t wake_tsc, awake_ticks;
} timing;

static void phase_entered(enum phase phase)
{
    uint64_t tsc = read_tsc(), waits = thread_wait_count();

    if (phase == PHASE_ASLEEP)
        timing.awake_ticks = timing.wake_tsc ? tsc - timing.wake_tsc : 0;
    if (phase == PHASE_EARLY_RESTORE)
        timing.wake_tsc = tsc;
    if (!timing.running)
        return;
    if (timing.count) {
        timing.phases[timing.count - 1].ticks = tsc - timing.phase_tsc;
        timing.phases[timing.count - 1].waits = waits - timing.phase_waits;
    }
    timing.running = phase != PHASE_AWAKE && timing.count < PHASES_MAX;
    if (timing.running)
        timing.phases[timing.count++] = (struct timed_phase){.phase = phase};
    timing.phase_tsc = tsc;
    timing.phase_waits = waits;
}

void timing_start(void)
{
    static struct phase_observer observer;

    if (!observer.entered) {
        observer.entered = phase_entered;
        phase_observe(&observer);
    }
    timing.running = true;
    timing.count = 0;
}

uint64_t timing_pause(void)
{
    timing.pauses += this_cpu()->index == 0;
    return read_tsc();
}

/* Probes nest, and only the outermost one's time is taken off. */
void timing_go_on(uint64_t paused)
{
    if (this_cpu()->index == 0 && --timing.pauses == 0)
        timing.phase_tsc += read_tsc() - paused;
}

static uint64_t microseconds(uint64_t ticks)
{
    return clock_ticks_to_ns(ticks) / MICROSECOND;
}

static void add_part(struct cycle_times *times, const char *name, const char *callback,
                     uint64_t ticks, uint64_t waits)
{
    if (times->count < TIMED_PARTS_MAX)
        times->parts[times->count++] =
            (struct timed_part){name, callback, microseconds(ticks), waits};
}

void timing_end(struct cycle_times *times, bool slept)
{
    uint64_t down = 0, up = 0;

    times->count = 0;
    if (!slept)
        return;
    /* The TSC may restart in S3, so the phase that holds the sleep has no time. */
    for (const struct timed_phase *p = timing.phases; p < timing.phases + timing.count; p++)
        if (p->phase != PHASE_ASLEEP) {
            *(p->phase < PHASE_ASLEEP ? &down : &up) += p->ticks;
            add_part(times, phase_name(p->phase), NULL, p->ticks, p->waits);
            sleep_time_add(p->phase, clock_ticks_to_ns(p->ticks));
        }
    sleep_time_judge();
    /* Callbacks run with interrupts off, and so cannot wait. */
    for (const struct syscore_ops *ops = NULL; (ops = syscore_next(ops));) {
        if (ops->suspend)
            add_part(times, ops->name, "suspend", ops->suspend_ticks, 0);
        if (ops->resume)
            add_part(times, ops->name, "resume", ops->resume_ticks, 0);
    }
    times->suspend_us = microseconds(down);
    times->resume_us = microseconds(up);
    times->awake_us = microseconds(timing.awake_ticks);
    times->wake = last_wake();
    times->registers_changed = last_wake_audit().registers_changed;
}
