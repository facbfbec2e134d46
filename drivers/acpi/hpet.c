#include "drivers/acpi/hpet.h"

#include "drivers/acpi/tables.h"
#include "kernel/cpu/io.h"
#include "kernel/log/finding.h"

enum { CONFIGURATION = 0x10, LEGACY_ROUTING = 1 << 1 };

static void *map_configuration(void)
{
    const struct acpi_table_hpet *hpet = acpi_find_whole_table(ACPI_SIG_HPET, 0, sizeof(*hpet));

    if (!hpet || hpet->address.space_id != ACPI_ADR_SPACE_SYSTEM_MEMORY || !hpet->address.address)
        return NULL;
    return acpi_os_map_memory(hpet->address.address + CONFIGURATION, 4);
}

void hpet_release_rtc(void)
{
    static bool looked, reported;
    static void *configuration;

    if (!looked)
        configuration = map_configuration();
    looked = true;

    uint32_t bits = configuration ? mmio_read(configuration, 4) : 0;

    if (bits == UINT32_MAX || !(bits & LEGACY_ROUTING))
        return;
    mmio_write(configuration, 4, bits & ~LEGACY_ROUTING);
    if (!reported)
        FINDING(FINDING_OTHER, "hpet",
                "firmware left the HPET in legacy routing, which cuts the RTC's alarm off");
    reported = true;
}
