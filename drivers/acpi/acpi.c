#include "drivers/acpi/acpi.h"

#include "drivers/acpi/events.h"
#include "drivers/acpi/power.h"
#include "drivers/acpi/tables.h"
#include "drivers/clock/rtc.h"
#include "kernel/log/log.h"

static acpi_status access_cmos(u32 function, acpi_physical_address address, u32 bits, u64 *value,
                               void *handler_context, void *region_context)
{
    uint8_t *bytes = (uint8_t *)value;

    (void)handler_context;
    (void)region_context;
    if (bits % 8 || bits > 64 || address + bits / 8 > UINT8_MAX + 1)
        return AE_BAD_PARAMETER;
    for (unsigned i = 0; i < bits / 8; i++)
        if ((function & ACPI_IO_MASK) == ACPI_READ)
            bytes[i] = cmos_read(address + i);
        else
            cmos_write(address + i, bytes[i]);
    return AE_OK;
}

static bool succeeded(const char *what, acpi_status status)
{
    if (ACPI_FAILURE(status))
        log_finding("ACPI: %s failed with %s", what, acpi_format_exception(status));
    return ACPI_SUCCESS(status);
}

void acpi_init(void)
{
    if (!acpi_tables_usable() || !succeeded("loading the AML", acpi_load_tables()))
        return;
    succeeded("adding the CMOS handler",
              acpi_install_address_space_handler(ACPI_ROOT_OBJECT, ACPI_ADR_SPACE_CMOS, access_cmos,
                                                 NULL, NULL));
    if (!succeeded("entering ACPI mode", acpi_enable_subsystem(ACPI_FULL_INITIALIZATION)))
        return;
    succeeded("initializing devices", acpi_initialize_objects(ACPI_FULL_INITIALIZATION));
    if (!acpi_gbl_reduced_hardware)
        succeeded("enabling GPEs", acpi_update_all_gpes());
    acpi_run_events();
    acpi_sleep_init();
    acpi_power_off_init();
}
