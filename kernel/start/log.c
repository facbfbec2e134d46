/* Connects the consoles and panics to the sleep and shutdown code, which is above them. */
#include "kernel/log/log.h"

#include "kernel/log/console.h"
#include "kernel/log/panic.h"
#include "kernel/power/device.h"
#include "kernel/power/shutdown.h"
#include "kernel/power/sleep.h"
#include "kernel/power/syscore.h"
#include "kernel/start/start.h"

/* Early restore also runs after a soft reset or a kexec jump, and the screen survives those. */
static void note_power_loss(void)
{
    if (sleep_count())
        console_lose_power();
}

static void resume_for_panic(void)
{
    note_power_loss();
    console_resume();
}

static void end_after_panic(bool nested)
{
    if (!nested)
        end_run(STATUS_ERROR);
    log_note("end: status=%d", STATUS_ERROR);
}

void console_init(void)
{
    static const struct panic_ops for_panic = {syscore_crash, resume_for_panic, end_after_panic};
    static struct syscore_ops ops = {
        .name = "console",
        .suspend = console_suspend,
        .early_restore = note_power_loss,
        .resume = console_resume,
        .shutdown = console_drain,
    };
    /* Firmware's _WAK may have reset a serial port, or only then have switched it on. */
    static struct device_ops device = {.name = "console", .resume = console_resume};

    panic_ops = &for_panic;
    syscore_register(&ops);
    device_register(&device);
}
