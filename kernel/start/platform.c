#include "drivers/acpi/acpi.h"
#include "drivers/acpi/tables.h"
#include "drivers/firmware/smbios.h"
#include "kernel/log/log.h"
#include "kernel/start/start.h"

void start_firmware_tables(const struct boot_info *boot)
{
    log_step("reading firmware's tables");
    smbios_init(boot->efi_system_table);
    acpi_tables_init(boot->rsdp);
}

void start_platform(void)
{
    log_step("starting ACPI");
    acpi_init();
}
