#include "drivers/pt/internal.h"
#include "kernel/cpu/cpu.h"
#include "kernel/cpu/msr.h"
#include "kernel/log/log.h"

static PER_CPU struct pt_cpu pt_cpu;
static const char *unavailable = "the CPU has no Intel PT";

struct pt_cpu *pt_this_cpu(void)
{
    return this_cpu_ptr(&pt_cpu);
}

const char *pt_unavailable(void)
{
    return unavailable;
}

void pt_init(void)
{
    static struct nmi_handler nmi = {.run = pt_handle_nmi};
    struct pt_cpu *cpu = pt_this_cpu();
    uint64_t unused;

    cpu->caps = pt_read_caps();
    if (!cpu->caps.present)
        return;
    if (msr_try_read(IA32_RTIT_CTL, &unused) != NO_FAULT) {
        unavailable = "CPUID announces Intel PT, but reading IA32_RTIT_CTL faults";
        return;
    }
    log_note("pt: single range %s, ToPA %s, %u address ranges",
             cpu->caps.single_range ? "yes" : "no",
             !cpu->caps.topa                   ? "no"
             : cpu->caps.topa_multiple_entries ? "yes"
                                               : "with one entry a table",
             cpu->caps.address_ranges);
    pt_stop_foreign_trace("at boot");
    pt_invalidate_cache();
    cpu->has_global_status = msr_try_read(IA32_PERF_GLOBAL_STATUS, &unused) == NO_FAULT;
    nmi_add_handler(&nmi);
    pt_register_source();
    pt_register_syscore();
    unavailable = NULL;
}
