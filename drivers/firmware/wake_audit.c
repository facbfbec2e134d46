#include "drivers/firmware/wake_audit.h"

#include "drivers/firmware/machine_check.h"
#include "drivers/firmware/msr_audit.h"
#include "kernel/cpu/msr.h"
#include "kernel/cpu/saved_state.h"
#include "kernel/cpu/smp.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/power/device.h"
#include "kernel/power/sleep.h"

struct cpu_audit {
    bool begun;
    unsigned sleeps_seen;
    struct msr_audit msrs;
};

static PER_CPU struct cpu_audit cpu_audit;
static struct wake_audit latest;

struct wake_audit last_wake_audit(void)
{
    return latest;
}

/* CPUs come online one at a time, so the counts need no lock. */
static void audit_this_cpu(void)
{
    struct cpu_audit *audit = this_cpu_ptr(&cpu_audit);
    unsigned cpu = this_cpu()->index;

    if (!audit->begun) {
        if (feature_on(FEATURE_MSR_AUDIT))
            msr_audit_begin(&audit->msrs);
        if (feature_on(FEATURE_MCA))
            machine_check_poll(cpu, "at boot");
    } else if (audit->sleeps_seen != sleep_count()) {
        uint64_t misc_enable;
        bool restored = cpu == 0 && cpu_msr_at_wake(MSR_MISC_ENABLE, &misc_enable);

        latest.registers_changed +=
            msr_audit_check(&audit->msrs, cpu, restored ? &misc_enable : NULL);
        if (feature_on(FEATURE_MCA))
            latest.machine_checks += machine_check_poll(cpu, "after wake");
    }
    audit->begun = true;
    audit->sleeps_seen = sleep_count();
}

static void forget_counts(void)
{
    latest = (struct wake_audit){0};
}

void wake_audit_init(void)
{
    /* The boot CPU's turn comes after _WAK, in which firmware may still put things right. */
    static struct device_ops device = {
        .name = "wake-audit",
        .suspend = forget_counts,
        .resume = audit_this_cpu,
    };
    static struct cpu_hotplug_ops hotplug = {.online = audit_this_cpu};

    log_step("reading MSRs that firmware set; disable=mca,msr-audit would leave them alone");
    audit_this_cpu();
    device_register(&device);
    cpu_hotplug_register(&hotplug);
}
