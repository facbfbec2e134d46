#include "drivers/counter/counter.h"

#include "drivers/irq/lapic.h"
#include "kernel/cpu/msr.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/trap.h"
#include "kernel/perf/event.h"
#include "kernel/power/syscore.h"

enum { LEAF_PERFMON = 0xa };
#define CPUID1_EDX_DS BIT(21)
#define CPUIDA_EBX_NO_CYCLES BIT(0)

struct counter_cpu {
    struct event *event; /* the one that is scheduled in */
    unsigned index;
    uint64_t loaded;     /* what was last written to the counter */
    bool set_global_bit; /* it was clear before the start */
    volatile bool running;
    volatile bool pmi_due; /* it overflowed as it stopped, and that PMI may still come */

    bool restart, has_ds_area; /* for resume */
    uint64_t ds_area;
};

static PER_CPU struct counter_cpu counter_cpu;
static uint64_t value_mask;

unsigned counter_count(void)
{
    struct cpuid perfmon =
        cpuid(0, 0).eax >= LEAF_PERFMON ? cpuid(LEAF_PERFMON, 0) : (struct cpuid){0};
    uint8_t version = perfmon.eax, count = perfmon.eax >> 8, events = perfmon.eax >> 24;

    /* The global registers came with version 2. */
    if (version < 2 || !events || perfmon.ebx & CPUIDA_EBX_NO_CYCLES)
        return 0;
    return MIN(count, COUNTERS_MAX);
}

bool counter_has_ds_area(void)
{
    uint64_t unused;

    return cpuid(1, 0).edx & CPUID1_EDX_DS && msr_try_read(IA32_DS_AREA, &unused) == NO_FAULT;
}

static bool is_free(uint64_t select)
{
    INJECT(INJECT_STEAL_COUNTER, return true);
    return !(select & (PERFEVTSEL_EN | PERFEVTSEL_EVENT));
}

static bool find_free_counter(unsigned *index)
{
    uint64_t select;

    for (unsigned n = 0, count = counter_count(); n < count; n++)
        if (msr_try_read(IA32_PERFEVTSEL(n), &select) == NO_FAULT && is_free(select)) {
            *index = n;
            return true;
        }
    return false;
}

const char *counter_unavailable(void)
{
    unsigned index;

    if (!feature_on(FEATURE_COUNTER))
        return "disable=counter leaves the performance counters alone";
    if (!counter_count())
        return "the CPU has no cycles counter";
    return find_free_counter(&index) ? NULL : "firmware has taken every performance counter";
}

static uint64_t select_of(const struct event *event)
{
    return event->config | PERFEVTSEL_CYCLES | PERFEVTSEL_INT | PERFEVTSEL_EN;
}

/* The counter must be disabled. It goes on with what is left of the current period. */
static void load_and_enable(struct counter_cpu *cpu)
{
    const struct event *event = cpu->event;

    cpu->loaded = event->count % event->sample_period - event->sample_period;
    msr_write(IA32_PMC(cpu->index), cpu->loaded & UINT32_MAX);
    msr_write(IA32_PERFEVTSEL(cpu->index), select_of(event));
}

/* False, and touches nothing, if a sleep has cleared the counter or firmware has taken it over. */
static bool disable_and_read(struct counter_cpu *cpu)
{
    if (msr_read(IA32_PERFEVTSEL(cpu->index)) != select_of(cpu->event))
        return false;
    msr_write(IA32_PERFEVTSEL(cpu->index), 0);
    cpu->event->count += (msr_read(IA32_PMC(cpu->index)) - cpu->loaded) & value_mask;
    return true;
}

static bool take_overflow(const struct counter_cpu *cpu)
{
    bool overflowed = msr_read(IA32_PERF_GLOBAL_STATUS) & BIT(cpu->index);

    if (overflowed)
        msr_write(IA32_PERF_GLOBAL_STATUS_RESET, BIT(cpu->index));
    return overflowed;
}

static bool start(struct counter_cpu *cpu)
{
    if (cpu->running || !find_free_counter(&cpu->index))
        return cpu->running;

    uint64_t global = msr_read(IA32_PERF_GLOBAL_CTRL);

    take_overflow(cpu); /* an earlier user's */
    cpu->set_global_bit = !(global & BIT(cpu->index));
    if (cpu->set_global_bit)
        msr_write(IA32_PERF_GLOBAL_CTRL, global | BIT(cpu->index));
    cpu->running = true;
    load_and_enable(cpu);
    return true;
}

static void put_back_global_bit(const struct counter_cpu *cpu)
{
    if (cpu->set_global_bit)
        msr_write(IA32_PERF_GLOBAL_CTRL, msr_read(IA32_PERF_GLOBAL_CTRL) & ~BIT(cpu->index));
}

/* Returns whether it was running. An NMI that throttles the counter can interrupt this. */
static bool stop(struct counter_cpu *cpu)
{
    if (!__atomic_exchange_n(&cpu->running, false, __ATOMIC_SEQ_CST))
        return false;
    cpu->pmi_due = true;
    if (disable_and_read(cpu)) {
        cpu->pmi_due = take_overflow(cpu);
        put_back_global_bit(cpu);
    }
    lapic_unmask_pmi();
    return true;
}

/*
 * The counter and PT share one PMI, which masks itself. It is unmasked before either looks at its
 * status bit, so that whatever comes later raises another NMI.
 */
static void handle_nmi(struct trap_frame *frame)
{
    struct counter_cpu *cpu = this_cpu_ptr(&counter_cpu);

    if (cpu->running || cpu->pmi_due)
        lapic_unmask_pmi();
    cpu->pmi_due = false;
    if (!cpu->running || !(msr_read(IA32_PERF_GLOBAL_STATUS) & BIT(cpu->index)) ||
        !disable_and_read(cpu))
        return;
    take_overflow(cpu);
    event_overflow(cpu->event, frame);
    if (cpu->running)
        load_and_enable(cpu);
    else
        put_back_global_bit(cpu); /* the throttle's stop found the counter disabled already */
}

static const char *counter_open(struct event *event)
{
    if (!event->config || event->config & ~(PERFEVTSEL_OS | PERFEVTSEL_USR))
        return "a counter counts in ring 0, in ring 3 or in both";
    if (event->sample_period < COUNTER_PERIOD_MIN || event->sample_period > COUNTER_PERIOD_MAX ||
        !event->sampled)
        return "a counter needs a period from 100 to 2^31 - 1, and a function to take the samples";
    return counter_unavailable();
}

static bool counter_add(struct event *event)
{
    struct counter_cpu *cpu = this_cpu_ptr(&counter_cpu);

    if (cpu->event)
        return false;
    cpu->event = event;
    if (!start(cpu))
        cpu->event = NULL;
    return cpu->event;
}

static void counter_remove(struct event *event)
{
    struct counter_cpu *cpu = this_cpu_ptr(&counter_cpu);

    (void)event;
    stop(cpu);
    cpu->event = NULL;
}

static void counter_set_throttled(struct event *event, bool throttled)
{
    (void)event;
    (throttled ? stop : start)(this_cpu_ptr(&counter_cpu));
}

/* With no event, the sleep path touches no counter register. */
static void save(void)
{
    struct counter_cpu *cpu = this_cpu_ptr(&counter_cpu);

    cpu->restart = safeguard_on(SAFEGUARD_COUNTER_RESTART) && stop(cpu);
    cpu->has_ds_area = cpu->event && counter_has_ds_area();
    if (cpu->has_ds_area)
        cpu->ds_area = msr_read(IA32_DS_AREA);
}

/* Firmware may have taken the counter at the wake, so the start looks for a free one again. */
static void restore(void)
{
    struct counter_cpu *cpu = this_cpu_ptr(&counter_cpu);

    if (cpu->has_ds_area && safeguard_on(SAFEGUARD_DS_AREA))
        msr_write(IA32_DS_AREA, cpu->ds_area);
    if (cpu->restart && cpu->event)
        start(cpu);
}

static bool counter_suspend(void)
{
    save();
    return true;
}

static void stop_this_cpu(void *context)
{
    (void)context;
    stop(this_cpu_ptr(&counter_cpu));
}

static void counter_crash(void)
{
    stop_this_cpu(NULL);
}

static void counter_shutdown(void)
{
    smp_call_all(stop_this_cpu, NULL);
}

void counter_init(void)
{
    static struct event_source source = {
        .name = "cycles",
        .open = counter_open,
        .add = counter_add,
        .remove = counter_remove,
        .set_throttled = counter_set_throttled,
    };
    static struct syscore_ops ops = {
        .name = "counter",
        .suspend = counter_suspend,
        .resume = restore,
        .shutdown = counter_shutdown,
        .crash = counter_crash,
    };
    static struct cpu_hotplug_ops hotplug = {.online = restore, .offline = save};
    static struct nmi_handler nmi = {.run = handle_nmi};

    if (!feature_on(FEATURE_COUNTER) || !counter_count())
        return;
    value_mask = BIT(cpuid(LEAF_PERFMON, 0).eax >> 16 & 63) - 1;
    nmi_add_handler(&nmi);
    event_source_register(&source);
    syscore_register(&ops);
    cpu_hotplug_register(&hotplug);
}
