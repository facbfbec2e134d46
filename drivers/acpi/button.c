#include "drivers/acpi/button.h"

#include "drivers/acpi/aml.h"
#include "drivers/acpi/events.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"

enum { NOTIFY_PRESSED = 0x80 };

static acpi_handle device;
static bool is_fixed, listening, pressed;

static u32 on_fixed_event(void *context)
{
    (void)context;
    pressed |= listening;
    return ACPI_INTERRUPT_HANDLED;
}

static void on_notify(acpi_handle button, u32 event, void *context)
{
    (void)button;
    (void)context;
    pressed |= listening && event == NOTIFY_PRESSED;
}

bool acpi_button_pressed(void)
{
    if (device)
        acpi_run_events();
    else if (is_fixed)
        acpi_poll_sci();
    return pressed;
}

void acpi_button_listen(bool on)
{
    if (!on && is_fixed)
        acpi_poll_sci(); /* the entry is about to clear every status bit */
    listening = on;
}

void acpi_button_init(void)
{
    if (!feature_on(FEATURE_BUTTON))
        return;
    log_step("listening to the power button; disable=button would leave it alone");
    /* The flag says that there is no fixed button. The press that switched the PC on may show. */
    if (!acpi_gbl_reduced_hardware && !(acpi_gbl_FADT.flags & ACPI_FADT_POWER_BUTTON) &&
        acpi_pm1_answers()) {
        acpi_clear_event(ACPI_EVENT_POWER_BUTTON);
        is_fixed = ACPI_SUCCESS(
            acpi_install_fixed_event_handler(ACPI_EVENT_POWER_BUTTON, on_fixed_event, NULL));
    }
    device = aml_find_device("PNP0C0C");
    if (device)
        acpi_install_notify_handler(device, ACPI_DEVICE_NOTIFY, on_notify, NULL);
}
