#include "drivers/firmware/wake_audit.h"

#include "drivers/firmware/device_audit.h"
#include "drivers/firmware/machine_check.h"
#include "drivers/firmware/register_audit.h"
#include "kernel/cpu/smp.h"
#include "kernel/log/log.h"
#include "kernel/power/device.h"
#include "kernel/power/sleep.h"
#include "kernel/power/syscore.h"

static PER_CPU struct {
    bool begun;
    unsigned sleeps_seen;
} cpu_audit;

static struct wake_audit latest;

struct wake_audit last_wake_audit(void)
{
    return latest;
}

/* CPUs come online one at a time. One may also do so with no sleep before it. */
static void audit_this_cpu(void)
{
    typeof(cpu_audit) *audit = this_cpu_ptr(&cpu_audit);

    if (audit->begun && audit->sleeps_seen == sleep_count())
        return;
    if (feature_on(FEATURE_MSR_AUDIT))
        (audit->begun ? register_audit_at_wake : register_audit_begin)();
    if (feature_on(FEATURE_MCA))
        machine_check_poll(audit->begun);
    audit->begun = true;
    audit->sleeps_seen = sleep_count();
}

static void judge(void)
{
    static unsigned sleeps_judged;

    latest = (struct wake_audit){0};
    if (sleeps_judged == sleep_count())
        return;
    if (!sleeps_judged) {
        finding_log_checked(FINDING_CLOCK, "rtc");
        finding_log_checked(FINDING_WAKE, "early,late");
        (machine_check_has_banks() ? finding_log_checked
                                   : finding_log_unchecked)(FINDING_MACHINE_CHECK, "banks");
    }
    sleeps_judged = sleep_count();
    if (feature_on(FEATURE_MSR_AUDIT))
        latest.registers_changed = register_audit_judge();
    if (feature_on(FEATURE_CHIPSET))
        device_audit_judge();
}

void wake_audit_init(void)
{
    static struct syscore_ops syscore = {.name = "wake-audit", .early_restore = audit_this_cpu};
    static struct device_ops device = {.name = "wake-audit", .resume = judge};
    static struct cpu_hotplug_ops hotplug = {.online = audit_this_cpu};

    log_step("reading what firmware set; disable=mca,msr-audit,mtrr,chipset would leave it alone");
    if (feature_on(FEATURE_MSR_AUDIT))
        register_audit_init();
    if (feature_on(FEATURE_CHIPSET))
        device_audit_begin();
    audit_this_cpu();
    syscore_register(&syscore);
    device_register(&device);
    cpu_hotplug_register(&hotplug);
}
