#include "drivers/console/acpi_uart.h"
#include "drivers/console/pci_uart.h"
#include "drivers/console/screen.h"
#include "drivers/console/serial.h"
#include "drivers/firmware/uefi_runtime.h"
#include "drivers/usb/handoff.h"
#include "drivers/usb/log_file.h"
#include "kernel/log/console.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/record/recorder.h"
#include "kernel/start/start.h"

static struct console_spec spec;
static bool found[SERIAL_PLACES_MAX];

static void add_named_ports(bool io_ports)
{
    for (size_t i = 0; i < spec.place_count; i++) {
        struct serial_place place = spec.places[i];
        bool built_in = place.bus == SERIAL_MMIO || place.bus == SERIAL_MMIO32;

        if ((place.bus == SERIAL_IO) == io_ports)
            found[i] = serial_console_add(place, built_in ? SPEED_OF_FIRMWARE : SPEED_OF_OPTIONS);
    }
}

static void add_pci_port(struct serial_place place)
{
    serial_console_add(place, SPEED_OF_OPTIONS);
}

static void log_missing_ports(void)
{
    for (size_t i = 0; i < spec.place_count; i++) {
        struct text where = TEXT(32);

        text_add_serial_place(&where, spec.places[i]);
        if (!found[i])
            log_note("console: no 16550 answers at %s", where.data);
    }
}

void start_early_consoles(const struct boot_info *boot)
{
    spec = console_spec_of(options.console);
    console_init();
    recorder_init(boot);
    add_named_ports(true);
}

void start_mapped_consoles(const struct boot_info *boot)
{
    add_named_ports(false);
    if (spec.screen)
        screen_console_add(&boot->framebuffer);
    if (recorder_run() && options.record == RECORD_ON)
        uefi_runtime_init(boot->efi_system_table);
}

/* The ports that are searched for come after the log's first lines, which show a hang here. */
void start_late_output(const struct boot_info *boot)
{
    log_step("looking for serial ports");
    if (spec.acpi)
        acpi_consoles_add();
    if (spec.pci)
        pci_for_each_uart(add_pci_port);
    serial_log_consoles();
    log_missing_ports();
    if (feature_on(FEATURE_USB))
        xhci_take_all();
    if (!recorder_run())
        return;
    log_note("record: %zu KiB at %#lx", boot->record_size / 1024, boot->record);
    if (feature_on(FEATURE_USB))
        log_file_init(&boot->stick);
    if (recorder_run()->variable_status)
        FINDING(FINDING_OTHER, "variable",
                "firmware did not store ptwake's variable (UEFI status %#lx), so a power cut "
                "would leave no trace of this run",
                recorder_run()->variable_status);
}
