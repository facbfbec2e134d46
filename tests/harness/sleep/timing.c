#include "tests/harness/sleep/timing.h"

#include "drivers/acpi/wake.h"
#include "drivers/firmware/wake_audit.h"
#include "kernel/cpu/smp.h"
#include "kernel/log/log.h"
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
    uint64_t wake_tsc, awake_ticks; /* from the wake before, with the witnesses and the log */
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

/* Callbacks run with interrupts off, and so cannot wait. */
static void log_callbacks(uint64_t number)
{
    for (const struct syscore_ops *ops = NULL; (ops = syscore_next(ops));) {
        if (ops->suspend)
            log_note("timing: n=%lu callback=%s.suspend us=%lu", number, ops->name,
                     microseconds(ops->suspend_ticks));
        if (ops->resume)
            log_note("timing: n=%lu callback=%s.resume us=%lu", number, ops->name,
                     microseconds(ops->resume_ticks));
    }
}

void timing_log(const struct cycle *cycle)
{
    static const char *const verdicts[] = {
        [VERDICT_NONE] = "pass",   [VERDICT_PASS] = "pass", [VERDICT_SKIP] = "skip",
        [VERDICT_ERROR] = "error", [VERDICT_FAIL] = "fail",
    };
    uint64_t number = cycle->number, down = 0, up = 0;

    if (!cycle_slept(cycle))
        return;
    /* The TSC may restart in S3, so the phase that holds the sleep has no time. */
    for (const struct timed_phase *p = timing.phases; p < timing.phases + timing.count; p++)
        if (p->phase != PHASE_ASLEEP) {
            *(p->phase < PHASE_ASLEEP ? &down : &up) += p->ticks;
            log_note("timing: n=%lu phase=%s us=%lu waits=%lu", number, phase_name(p->phase),
                     microseconds(p->ticks), p->waits);
        }
    log_callbacks(number);

    struct wake wake = last_wake();
    struct text asleep = TEXT(32);

    if (wake.timed)
        text_add(&asleep, " asleep_s=%u", wake.seconds);
    log_note("cycle: n=%lu mode=%s cpus=%u tracers=%u%s wake=%s registers_changed=%u "
             "suspend_us=%lu resume_us=%lu awake_us=%lu verdict=%s",
             number, cycle->subject->name, cpu_online_count(), cycle->subject->writers, asleep.data,
             wake_source_name(wake.source), last_wake_audit().registers_changed, microseconds(down),
             microseconds(up), microseconds(timing.awake_ticks), verdicts[cycle->t->verdict]);
}
