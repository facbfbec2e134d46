#include "drivers/clock/calibrate.h"
#include "drivers/irq/external.h"
#include "drivers/irq/lapic.h"
#include "kernel/cpu/x86.h"
#include "kernel/log/log.h"
#include "kernel/perf/irq_work.h"
#include "kernel/start/start.h"
#include "kernel/time/clock.h"
#include "kernel/time/watchdog.h"

void start_interrupts(void)
{
    log_step("starting the clock and interrupts");
    clock_init(calibrate_tsc_hz());
    external_irqs_init();
    lapic_init();
    irq_work_init();
    watchdog_init();
    irq_enable();
}

void start_other_cpus(void)
{
}
