/* The PIT and the HPET are left alone: recent chipsets stop their clocks. */
#include "drivers/clock/calibrate.h"

#include "drivers/clock/rtc.h"
#include "kernel/cpu/x86.h"
#include "kernel/log/log.h"
#include "kernel/log/panic.h"
#include "kernel/time/clock.h"

enum { LEAF_TSC_RATIO = 0x15, LEAF_FREQUENCY = 0x16, MEGAHERTZ = 1000000 };
enum { PM_TIMER_HZ = 3579545, PM_TIMER_MASK = 0xffffff, PM_TIMER_SPAN = PM_TIMER_HZ / 50 };
enum { PM_TIMER_READS = 8 };

uint32_t (*calibrate_pm_timer)(void);

static uint64_t from_crystal(void)
{
    struct cpuid ratio = cpuid(LEAF_TSC_RATIO, 0);

    return ratio.eax ? (uint64_t)ratio.ecx * ratio.ebx / ratio.eax : 0;
}

static uint64_t from_base_frequency(void)
{
    return (uint64_t)(cpuid(LEAF_FREQUENCY, 0).eax & 0xffff) * MEGAHERTZ;
}

struct reading {
    uint64_t tsc;
    uint32_t timer;
};

/* The quickest of several reads, since an SMI in the middle of one would spoil it. */
static struct reading read_pm_timer(void)
{
    struct reading best = {0};
    uint64_t shortest = UINT64_MAX;

    for (int i = 0; i < PM_TIMER_READS; i++) {
        uint64_t before = read_tsc();
        uint32_t timer = calibrate_pm_timer();
        uint64_t took = read_tsc() - before;

        if (took < shortest) {
            shortest = took;
            best = (struct reading){before + took / 2, timer};
        }
    }
    return best;
}

static uint32_t timer_ticks(struct reading from, struct reading to)
{
    return (to.timer - from.timer) & PM_TIMER_MASK;
}

static uint64_t from_pm_timer(void)
{
    if (!calibrate_pm_timer)
        return 0;

    struct reading first = read_pm_timer(), last;

    if (!poll_until(timer_ticks(first, last = read_pm_timer()) >= PM_TIMER_SPAN, SECOND / 2))
        return 0;
    return (last.tsc - first.tsc) * PM_TIMER_HZ / timer_ticks(first, last);
}

static bool await_rtc_second(void)
{
    uint32_t start, now;

    return rtc_read(&start) && poll_until(rtc_read(&now) && now != start, 2 * SECOND);
}

static uint64_t from_rtc(void)
{
    if (!await_rtc_second())
        return 0;

    uint64_t start = read_tsc();

    return await_rtc_second() ? read_tsc() - start : 0;
}

uint64_t calibrate_tsc_hz(void)
{
    static const struct {
        const char *name;
        uint64_t (*rate)(void);
    } sources[] = {
        {"CPUID leaf 0x15", from_crystal},
        {"CPUID leaf 0x16", from_base_frequency},
        {"the PM timer", from_pm_timer},
        {"the RTC", from_rtc},
    };

    for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
        uint64_t hz = sources[i].rate();

        if (hz) {
            log_note("clock: TSC at %lu MHz, by %s", hz / MEGAHERTZ, sources[i].name);
            return hz;
        }
    }
    panic("cannot find the TSC's rate: CPUID lacks it, and neither PM timer nor RTC moves");
}
