/* The fix: the trace across a system sleep. Each safeguard can be removed with `without=`. */
#include "drivers/pt/internal.h"
#include "kernel/cpu/msr.h"
#include "kernel/cpu/smp.h"
#include "kernel/log/finding.h"
#include "kernel/options/options.h"
#include "kernel/power/syscore.h"

const struct probe_point probe_pt_stopped = {"pt.stopped"}, probe_pt_suspended = {"pt.suspended"},
                         probe_pt_resuming = {"pt.resuming"};

void pt_stop_foreign_trace(const char *when)
{
    const struct pt_caps *caps = &pt_this_cpu()->caps;
    uint64_t ctl = msr_read(IA32_RTIT_CTL);

    if (ctl & RTIT_CTL_TRACE_EN) {
        bool has_output = caps->topa || caps->single_range;
        struct cpu_set cpus = {0};

        msr_write(IA32_RTIT_CTL, ctl & ~RTIT_CTL_TRACE_EN);
        cpu_set_add(&cpus, this_cpu()->index);
        finding_report(
            &(struct finding){
                .kind = FINDING_TRACE_REGISTERS, .subject = "running-trace", .cpus = &cpus},
            "firmware left a trace running %s, now stopped: cpu=%u CTL=%#lx OUTPUT_BASE=%#lx "
            "OUTPUT_MASK_PTRS=%#lx",
            when, this_cpu()->index, ctl, has_output ? msr_read(IA32_RTIT_OUTPUT_BASE) : 0,
            has_output ? msr_read(IA32_RTIT_OUTPUT_MASK_PTRS) : 0);
    }
    pt_take_status();
}

/* Without the callbacks, and on a CPU that keeps its state, the driver's own trace runs on. */
static bool own_trace_is_running(const struct pt_cpu *cpu)
{
    if (!cpu->running)
        return false;

    const struct event *event = cpu->transaction.event;
    const struct pt_event *pt = pt_event_of(event);
    uint64_t base = msr_read(IA32_RTIT_OUTPUT_BASE);
    bool own_base = base == event->aux->regions[0];

    for (size_t i = 0; i < pt->output.table_count; i++)
        own_base |= base == pt->output.tables[i].address;
    return own_base && msr_read(IA32_RTIT_CTL) == pt->ctl;
}

void pt_early_restore(void)
{
    if (safeguard_on(SAFEGUARD_INVALIDATE))
        pt_invalidate_cache();
    if (!own_trace_is_running(pt_this_cpu()))
        pt_stop_foreign_trace("at wake");
}

static bool pt_suspend(void)
{
    struct pt_cpu *cpu = pt_this_cpu();
    struct event *event = cpu->transaction.event;

    if (!safeguard_on(SAFEGUARD_SYSCORE) || !event)
        return true;
    pt_stop(event, false);
    probe(&probe_pt_stopped);
    /* That stop brought a normal buffer's head up to date, but read nothing for a snapshot. */
    if (event->aux->snapshot && safeguard_on(SAFEGUARD_SAVE_OFFSETS))
        pt_read_position(event);
    cpu->suspended = event;
    probe(&probe_pt_suspended);
    return true;
}

static void pt_resume(void)
{
    struct pt_cpu *cpu = pt_this_cpu();
    struct event *event = cpu->suspended;

    if (!event)
        return;
    probe(&probe_pt_resuming);
    pt_event_of(event)->needs_psb = true;
    if (event->state == EVENT_ACTIVE || !safeguard_on(SAFEGUARD_ACTIVE_ONLY)) {
        /* With its transaction still open, a snapshot's plain start would take the short path. */
        if (cpu->transaction.event && safeguard_on(SAFEGUARD_RECONFIGURE))
            pt_configure_and_start(event);
        else
            pt_start(event);
    }
    cpu->suspended = NULL;
}

/* Asks the hardware, since the software copy may be a step behind it. */
static void stop_by_register(void *context)
{
    struct pt_cpu *cpu = pt_this_cpu();

    (void)context;
    cpu->running = false;
    if (cpu->caps.present)
        msr_write(IA32_RTIT_CTL, msr_read(IA32_RTIT_CTL) & ~RTIT_CTL_TRACE_EN);
}

static void pt_shutdown(void)
{
    if (safeguard_on(SAFEGUARD_SHUTDOWN)) {
        pt_bar_tracing();
        smp_call_all(stop_by_register, NULL);
    }
}

/*
 * An NMI that stops the event between the copy and the write of TraceEn leaves the register set and
 * the copy clear. A plain stop would trust the copy.
 */
static void pt_crash_stop(void)
{
    struct pt_cpu *cpu = pt_this_cpu();

    if (!safeguard_on(SAFEGUARD_CRASH_STOP))
        return;
    if (safeguard_on(SAFEGUARD_CRASH_READS_CTL))
        stop_by_register(NULL);
    /* Until a start has written the output MSRs they are stale, and the head is right as it is. */
    if (cpu->transaction.event && !(cpu->opening && safeguard_on(SAFEGUARD_CRASH_KEEPS_HEAD)))
        pt_stop(cpu->transaction.event, true);
}

void pt_register_syscore(void)
{
    static struct syscore_ops ops = {
        .name = "intel_pt",
        .suspend = pt_suspend,
        .early_restore = pt_early_restore,
        .resume = pt_resume,
        .shutdown = pt_shutdown,
        .crash = pt_crash_stop,
    };

    syscore_register(&ops);
}
