/*
 * A small fix for the suspend bug, which build-kernels.sh appends to Linux's PT driver. It exists
 * to test `ptwake linux`, and ignores the races that a real fix must handle. With FIX_RESTARTS 0
 * it keeps memory clean but never restarts the trace. pt_flaw= on the command line gives it another.
 */
#include <linux/cpuhotplug.h>
#include <linux/moduleparam.h>
#include <linux/syscore_ops.h>

#include "../../../../kernel/events/internal.h"

static char *flaw = "";
core_param(pt_flaw, flaw, charp, 0);

static struct perf_event *stopped_for_sleep;

/* No register holds this value, so the next start writes both. */
static int forget_cached_output(unsigned int unused_cpu)
{
    this_cpu_write(pt_ctx.output_base, ~0ULL);
    this_cpu_write(pt_ctx.output_mask, ~0ULL);
    return 0;
}

static int stop_for_sleep(void)
{
    stopped_for_sleep = this_cpu_read(pt_ctx.handle.event);
    if (stopped_for_sleep)
        pt_event_stop(stopped_for_sleep, PERF_EF_UPDATE);
    return 0;
}

static long copy_nothing(struct perf_event *event, struct perf_output_handle *to, unsigned long size)
{
    return 0;
}

static void restart_after_sleep(void)
{
    forget_cached_output(0);
    if (!stopped_for_sleep || !FIX_RESTARTS)
        return;
    if (!strcmp(flaw, "snapshot-only") && !stopped_for_sleep->rb->aux_overwrite)
        return;
    if (!strcmp(flaw, "rewind"))
        stopped_for_sleep->rb->aux_head -= 16;
    if (!strcmp(flaw, "empty-samples"))
        pt_pmu.pmu.snapshot_aux = copy_nothing;
    pt_event_start(stopped_for_sleep, 0);
}

static int __init install_fix(void)
{
    static struct syscore_ops around_sleep = {.suspend = stop_for_sleep, .resume = restart_after_sleep};

    register_syscore_ops(&around_sleep);
    cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pt-fix", forget_cached_output, NULL);
    return 0;
}
late_initcall(install_fix);
