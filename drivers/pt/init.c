#include "drivers/pt/internal.h"
#include "kernel/cpu/cpu.h"
#include "kernel/cpu/msr.h"
#include "kernel/log/log.h"

static PER_CPU struct pt_cpu pt_cpu;
static const char *unavailable;

struct pt_cpu *pt_this_cpu(void)
{
    return this_cpu_ptr(&pt_cpu);
}

const char *pt_unavailable(void)
{
    return unavailable;
}

const char *pt_init_cpu(void)
{
    struct pt_cpu *cpu = pt_this_cpu();
    struct pt_caps caps = pt_read_caps();
    uint64_t unused;

    if (!caps.present)
        return "the CPU has no Intel PT";
    if (msr_try_read(IA32_RTIT_CTL, &unused) != NO_FAULT)
        return "CPUID announces Intel PT, but reading IA32_RTIT_CTL faults";
    cpu->caps = caps;
    pt_stop_foreign_trace("at boot");
    pt_invalidate_cache();
    cpu->has_global_status = msr_try_read(IA32_PERF_GLOBAL_STATUS, &unused) == NO_FAULT;
    return NULL;
}

void pt_init(void)
{
    static struct nmi_handler nmi = {.run = pt_handle_nmi};
    const struct pt_caps *caps = &pt_this_cpu()->caps;

    unavailable = pt_init_cpu();
    if (unavailable)
        return;

    const char *topa = caps->topa_multiple_entries ? "yes" : "with one entry a table";

    log_note("pt: single range %s, ToPA %s, %u address ranges", caps->single_range ? "yes" : "no",
             caps->topa ? topa : "no", caps->address_ranges);
    nmi_add_handler(&nmi);
    pt_register_source();
    pt_register_syscore();
    pt_register_hotplug();
}
