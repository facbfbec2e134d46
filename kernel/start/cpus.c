#include "drivers/acpi/processors.h"
#include "drivers/clock/calibrate.h"
#include "drivers/irq/external.h"
#include "drivers/irq/lapic.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/trampoline.h"
#include "kernel/cpu/trap.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/perf/irq_work.h"
#include "kernel/power/syscore.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sched/thread.h"
#include "kernel/start/start.h"
#include "kernel/user/syscall.h"

/* Firmware runs on them at a wake, and some leaves them spinning until they get an INIT. */
static void reset_offline_cpus(void)
{
    for_each_cpu (index)
        if (!cpu_is_online(index))
            irq_controller->reset_cpu(cpu_apic_id(index));
}

void start_interrupts(void)
{
    static struct syscore_ops smp_ops = {.name = "smp", .early_restore = reset_offline_cpus};

    log_step("starting the clock and interrupts");
    clock_init(calibrate_tsc_hz());
    external_irqs_init();
    lapic_init();
    irq_work_init();
    smp_init();
    syscore_register(&smp_ops);
    scheduler_init();
    syscall_init();
    timers_init();
    irq_enable();
}

static void add_cpu(uint32_t apic_id, void *context)
{
    unsigned *left_out = context;

    for_each_cpu (index)
        if (cpu_apic_id(index) == apic_id)
            return;
    if (cpu_count() >= options.cpus)
        ++*left_out;
    else if (!lapic_reach(apic_id))
        FINDING(FINDING_ACPI, "madt",
                "the MADT lists APIC ID %#x, but the CPU has no x2APIC to reach it", apic_id);
    else if (!cpu_add(apic_id))
        log_note("cpus: no memory for the CPU with APIC ID %#x, which stays off", apic_id);
}

void start_other_cpus(void)
{
    unsigned left_out = 0;

    if (!trampoline_address()) {
        FINDING(FINDING_MEMORY_MAP, "low-memory",
                "no page below 1 MiB is free, so only the boot CPU can run");
        return;
    }
    acpi_for_each_processor(add_cpu, &left_out);
    if (cpu_count() > 1)
        log_step("starting the other CPUs; cpus=1 would leave them alone");
    for_each_cpu (index)
        cpu_bring_online(index, NULL);
    log_note("cpus: %u of %u online%s", cpu_online_count(), cpu_count(),
             left_out ? "; cpus= leaves the rest alone" : "");
}
