#include "drivers/acpi/s4.h"

#include "drivers/acpi/alarm.h"
#include "drivers/acpi/aml.h"
#include "drivers/acpi/power.h"
#include "kernel/lib/string.h"
#include "kernel/log/finding.h"
#include "kernel/mm/page.h"
#include "kernel/options/options.h"

static phys_t nvs_copy;
static uint64_t nvs_size;
static uint32_t saved_signature;

const char *acpi_s4_unavailable(void)
{
    uint8_t type_a, type_b;

    if (!acpi_sleep_ready() || acpi_gbl_reduced_hardware)
        return "firmware has no ACPI with an S4 that ptwake can use";
    if (ACPI_FAILURE(acpi_get_sleep_type_data(ACPI_STATE_S4, &type_a, &type_b)))
        return "firmware offers no S4 (no \\_S4); in its set-up, look for \"Hibernation\"";
    return acpi_alarm_unavailable();
}

bool acpi_rtc_wakes_from_s4(void)
{
    return acpi_gbl_FADT.flags & ACPI_FADT_S4_RTC_WAKE;
}

bool acpi_s4_open(void)
{
    nvs_size = PAGE_SIZE; /* so that there is always something to allocate */
    for_each_memory_range (range, physical_memory())
        if (range->type == MEMORY_NVS)
            nvs_size += range->end - range->start;
    nvs_copy = page_alloc_within(nvs_size, PAGE_SIZE, 0, 4 * GIB);
    return nvs_copy;
}

void acpi_s4_close(void)
{
    page_free(nvs_copy, nvs_size);
}

static void copy_nvs(bool back)
{
    char *copy = phys_to_virt(nvs_copy);

    for_each_memory_range (range, physical_memory())
        if (range->type == MEMORY_NVS) {
            char *nvs = phys_to_virt(range->start);

            memcpy(back ? nvs : copy, back ? copy : nvs, range->end - range->start);
            copy += range->end - range->start;
        }
}

/* No waking vector is set: firmware boots in full. */
bool acpi_s4_prepare(phys_t waking_vector, struct text *error)
{
    (void)waking_vector;
    return acpi_sleep_prepare(ACPI_STATE_S4, 0, error);
}

void acpi_s4_save(unsigned seconds)
{
    acpi_alarm_expect_boot(seconds);
    saved_signature = acpi_hardware_signature();
    INJECT(INJECT_OTHER_SIGNATURE, saved_signature++);
    copy_nvs(false);
}

void acpi_s4_power_off(bool (*store)(struct text *error), unsigned seconds, struct text *error)
{
    acpi_leave_sleep_state_prep(ACPI_STATE_S4);
    acpi_leave_sleep_state(ACPI_STATE_S4);

    bool stored = store(error);

    /* After a failure too, so that the _WAK of the way back has its _PTS. */
    if (acpi_sleep_prepare(ACPI_STATE_S4, 0, error) && stored)
        acpi_sleep_enter(seconds, error);
}

/* NVS holds the FACS too, so the signature is read first. */
bool acpi_s4_restore(struct text *error)
{
    struct finding finding = {FINDING_DEVICES, "hardware-signature", .has_values = true,
                              .before = saved_signature, .after = acpi_hardware_signature()};

    acpi_succeeded("entering ACPI mode again", acpi_enable());
    if (finding.after != finding.before) {
        finding_report(&finding,
                       "firmware's hardware signature was %#lx before S4, and is now %#lx",
                       finding.before, finding.after);
        text_add(error, "firmware says that the hardware changed in S4");
    }
    copy_nvs(true);
    return finding.after == finding.before;
}
