#include "drivers/console/screen.h"
#include "drivers/console/serial.h"
#include "kernel/log/console.h"
#include "kernel/options/console_spec.h"
#include "kernel/options/options.h"
#include "kernel/record/recorder.h"
#include "kernel/start/start.h"

void start_early_consoles(const struct boot_info *boot)
{
    struct console_spec spec = console_spec_of(options.console);

    console_init();
    recorder_init(boot);
    for (size_t i = 0; i < spec.place_count; i++)
        if (spec.places[i].bus == SERIAL_IO)
            serial_console_add(spec.places[i].address, options.baud);
}

void start_mapped_consoles(const struct boot_info *boot)
{
    if (console_spec_of(options.console).screen)
        screen_console_add(&boot->framebuffer);
}

void start_late_output(const struct boot_info *boot)
{
    (void)boot;
}
