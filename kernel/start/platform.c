#include "drivers/acpi/acpi.h"
#include "drivers/acpi/tables.h"
#include "drivers/drives/drives.h"
#include "drivers/firmware/cpuid_limit.h"
#include "drivers/firmware/post.h"
#include "drivers/firmware/sleep_time.h"
#include "drivers/firmware/wake_audit.h"
#include "drivers/pci/dma.h"
#include "drivers/tpm/tpm.h"
#include "drivers/watchdog/hardware.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/start/start.h"

void start_firmware_tables(const struct boot_info *boot)
{
    if (feature_on(FEATURE_POST))
        post_codes_init();
    cpuid_limit_report();
    log_step("reading firmware's tables");
    acpi_tables_init(boot->rsdp);
}

void start_platform(void)
{
    hardware_watchdog_init();
    acpi_init();
    hardware_watchdog_set(options.watchdog); /* an _INI method may have started it */
    if (feature_on(FEATURE_DMA_STOP))
        pci_stop_dma();
    if (feature_on(FEATURE_DRIVES))
        drives_init();
    if (feature_on(FEATURE_TPM))
        tpm_init();
    if (feature_on(FEATURE_FPDT))
        sleep_time_init();
    wake_audit_init();
}
