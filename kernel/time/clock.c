#include "kernel/time/clock.h"

#include "kernel/cpu/x86.h"
#include "kernel/power/syscore.h"

static uint64_t tsc_hz = UINT64_C(6000000000);

/* The time and the TSC at boot or at the latest resume. */
static uint64_t base_ns, base_tsc;
static bool suspended;

/* value * numerator / denominator, for a ratio of two numbers whose product fits 64 bits. */
static uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    return value / denominator * numerator + value % denominator * numerator / denominator;
}

uint64_t clock_tsc_hz(void)
{
    return tsc_hz;
}

uint64_t clock_ticks_to_ns(uint64_t ticks)
{
    return scale(ticks, SECOND, tsc_hz);
}

uint64_t clock_now_ns(void)
{
    return suspended ? base_ns : base_ns + clock_ticks_to_ns(read_tsc() - base_tsc);
}

struct deadline deadline_in(uint64_t ns)
{
    return (struct deadline){.start = read_tsc(), .ticks = scale(ns, tsc_hz, SECOND)};
}

bool deadline_passed(struct deadline deadline)
{
    return read_tsc() - deadline.start >= deadline.ticks;
}

void clock_delay(uint64_t ns)
{
    struct deadline deadline = deadline_in(ns);

    while (!deadline_passed(deadline))
        cpu_relax();
}

static bool clock_suspend(void)
{
    base_ns = clock_now_ns();
    suspended = true;
    return true;
}

static void clock_resume(void)
{
    base_tsc = read_tsc();
    compiler_barrier();
    suspended = false;
}

void clock_init(uint64_t measured_hz)
{
    static struct syscore_ops ops = {
        .name = "clock",
        .suspend = clock_suspend,
        .resume = clock_resume,
    };

    tsc_hz = measured_hz;
    base_tsc = read_tsc();
    syscore_register(&ops);
}
