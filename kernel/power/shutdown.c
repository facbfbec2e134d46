#include "kernel/power/shutdown.h"

#include "kernel/cpu/x86.h"
#include "kernel/log/console.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/power/device.h"
#include "kernel/power/phase.h"
#include "kernel/power/sleep.h"
#include "kernel/power/syscore.h"
#include "kernel/record/recorder.h"
#include "kernel/time/clock.h"

enum { RESET_CONTROL_PORT = 0xcf9, RESET_SYSTEM = 0x02, RESET_NOW = 0x04 };
enum { KEYBOARD_COMMAND_PORT = 0x64, KEYBOARD_PULSE_RESET = 0xfe };
#define RESET_TIMEOUT (SECOND / 2)

static const struct platform_power_ops *platform;

void shutdown_set_platform(const struct platform_power_ops *ops)
{
    platform = ops;
}

bool stop_requested(void)
{
    static bool requested;

    if (!requested && platform && platform->button_pressed()) {
        requested = true;
        log_note("stopped: by=power-button sleeps=%u", sleep_count());
    }
    return requested;
}

/* The chipset's port comes first: ACPI's register is often an SMI, which may cut the power. */
void platform_warm_reset(void)
{
    irq_disable();
    console_drain();
    flush_caches();
    outb(RESET_CONTROL_PORT, RESET_SYSTEM);
    clock_delay(MILLISECOND);
    outb(RESET_CONTROL_PORT, RESET_SYSTEM | RESET_NOW);
    clock_delay(RESET_TIMEOUT);
    if (platform)
        platform->reboot();
    outb(KEYBOARD_COMMAND_PORT, KEYBOARD_PULSE_RESET);
    clock_delay(RESET_TIMEOUT);
    cpu_triple_fault();
}

/* With a record the way to power off leads through the loader, which saves the log first. */
static unsigned chosen_end(void)
{
    if (recorder_run() && options.end != END_HALT)
        return END_REBOOT;
    return options.end == END_AUTO ? END_HALT : options.end;
}

void end_run(enum exit_status status)
{
    unsigned end = chosen_end();
    bool power_off = platform && end == END_POWEROFF;
    bool halt_as_is =
        options.onfail == ONFAIL_HALT && (status == STATUS_FAIL || status == STATUS_ERROR);

    if (!halt_as_is)
        devices_shutdown();
    log_note("end: status=%d", status);
    phase_enter(PHASE_FINISHED);
    console_announce(status_word(status));
    if (halt_as_is) {
        irq_disable();
        recorder_finish();
        console_drain();
        cpu_halt();
    }
    if (power_off)
        platform->prepare_power_off();
    irq_disable();
    syscore_shutdown();
    recorder_finish();
    if (power_off)
        platform->power_off();
    if (end == END_REBOOT)
        platform_warm_reset();
    cpu_halt();
}
