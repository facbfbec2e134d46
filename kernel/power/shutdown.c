#include "kernel/power/shutdown.h"

#include "kernel/cpu/x86.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/power/syscore.h"

static const struct platform_power_ops *platform;

void shutdown_set_platform(const struct platform_power_ops *ops)
{
    platform = ops;
}

void end_run(enum exit_status status)
{
    bool power_off = platform && options.end == END_POWEROFF;

    log_note("end: status=%d", status);
    if (power_off)
        platform->prepare_power_off();
    irq_disable();
    syscore_shutdown();
    if (power_off)
        platform->power_off();
    if (options.end == END_REBOOT) {
        if (platform)
            platform->reboot();
        cpu_triple_fault();
    }
    cpu_halt();
}
