#include "drivers/acpi/button.h"
#include "drivers/acpi/power.h"
#include "kernel/log/log.h"
#include "kernel/power/shutdown.h"
#include "kernel/time/clock.h"

#define RESET_TIMEOUT (SECOND / 2)

static acpi_status prepared;

static void prepare_power_off(void)
{
    acpi_announce_state(ACPI_STATE_S5);
    prepared = acpi_enter_sleep_state_prep(ACPI_STATE_S5);
}

static void power_off(void)
{
    acpi_status status = ACPI_SUCCESS(prepared) ? acpi_enter_state(ACPI_STATE_S5, NULL) : prepared;

    log_note("cannot power off (%s); halting", acpi_format_exception(status));
}

static void reboot(void)
{
    if (ACPI_SUCCESS(acpi_reset()))
        clock_delay(RESET_TIMEOUT);
}

void acpi_power_off_init(void)
{
    static const struct platform_power_ops ops = {prepare_power_off, power_off, reboot,
                                                  acpi_button_pressed};

    shutdown_set_platform(&ops);
}
