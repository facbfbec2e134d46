#include "drivers/acpi/acpi.h"

#include "drivers/acpi/alarm.h"
#include "drivers/acpi/aml.h"
#include "drivers/acpi/button.h"
#include "drivers/acpi/events.h"
#include "drivers/acpi/power.h"
#include "drivers/acpi/regions.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"

enum { PIC_MODE_APIC = 1 };

/* Vendors test the path that the newest Windows takes. ACPICA knows the older ones, not "Linux". */
static void answer_as_windows(void)
{
    acpi_install_interface("Windows 2022");
    acpi_update_interfaces(ACPI_ENABLE_ALL_FEATURE_STRINGS);
}

static bool start_interpreter(void)
{
    answer_as_windows();
    acpi_regions_init_early();
    log_step("loading firmware's AML");
    if (!acpi_succeeded("loading the AML", acpi_load_tables()))
        return false;
    log_step("entering ACPI mode");
    return acpi_succeeded("entering ACPI mode", acpi_enable_subsystem(ACPI_FULL_INITIALIZATION));
}

void acpi_init(void)
{
    if (!acpi_tables_usable() || !start_interpreter())
        return;
    log_step("running firmware's _INI methods");
    acpi_succeeded("initializing devices", acpi_initialize_objects(ACPI_FULL_INITIALIZATION));
    log_step("running firmware's _REG methods; disable=ec would leave the controller alone");
    acpi_regions_init();
    aml_call(NULL, "\\_PIC", AML_ARGUMENTS(PIC_MODE_APIC), NULL);
    acpi_alarm_init();
    acpi_button_init();
    if (!acpi_gbl_reduced_hardware && feature_on(FEATURE_GPE)) {
        log_step("enabling firmware's events; disable=gpe would leave them off");
        acpi_succeeded("enabling GPEs", acpi_update_all_gpes());
    }
    acpi_run_events();
    acpi_button_listen(true);
    acpi_sleep_init();
    acpi_power_off_init();
}
