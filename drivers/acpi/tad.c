#include "drivers/acpi/tad.h"

#include "drivers/acpi/aml.h"
#include "kernel/log/finding.h"

/* The bits of _GCP that offer the timers have the timers' numbers. */
enum { TIMER_MAINS, TIMER_BATTERY, TIMERS };
enum { STATUS_WOKE = 0x02 };
#define TIMER_OFF UINT32_MAX

static acpi_handle device;
static uint64_t capabilities;
static bool has_gpe;
static uint32_t gpe;

/* Without _PRW, or with a GPE in a block of its own, the wake is left to firmware. */
static void find_wake_gpe(void)
{
    struct acpi_buffer buffer = {ACPI_ALLOCATE_BUFFER, NULL};

    if (ACPI_FAILURE(acpi_evaluate_object_typed(device, "_PRW", NULL, &buffer, ACPI_TYPE_PACKAGE)))
        return;

    const union acpi_object *prw = buffer.pointer;

    if (prw->package.count && prw->package.elements[0].type == ACPI_TYPE_INTEGER) {
        gpe = prw->package.elements[0].integer.value;
        has_gpe = acpi_succeeded("marking the Time and Alarm device's GPE",
                                 acpi_mark_gpe_for_wake(NULL, gpe));
    }
    acpi_os_free(buffer.pointer);
}

bool tad_init(void)
{
    device = aml_find_device("ACPI000E");
    if (!device || ACPI_FAILURE(aml_call(device, "_GCP", NULL, 0, &capabilities)) ||
        !(capabilities & BIT(TIMER_MAINS)))
        return false;
    find_wake_gpe();
    return true;
}

static bool set_timers(uint32_t seconds)
{
    bool set = true;

    for (unsigned timer = 0; timer < TIMERS; timer++) {
        uint64_t failed = 1;

        if (capabilities & BIT(timer)) {
            aml_call(device, "_STV", AML_ARGUMENTS(timer, seconds), &failed);
            set &= !failed;
        }
    }
    return set;
}

static void allow_wake(bool allowed)
{
    if (aml_call(device, "_DSW", AML_ARGUMENTS(allowed, ACPI_STATE_S3, ACPI_STATE_D3), NULL) ==
        AE_NOT_FOUND)
        aml_call(device, "_PSW", AML_ARGUMENTS(allowed), NULL);
    if (has_gpe)
        acpi_set_gpe_wake_mask(NULL, gpe, allowed ? ACPI_GPE_ENABLE : ACPI_GPE_DISABLE);
}

bool tad_arm(unsigned seconds)
{
    allow_wake(true);
    return set_timers(seconds);
}

bool tad_disarm(void)
{
    bool woke = false;

    for (unsigned timer = 0; timer < TIMERS; timer++) {
        uint64_t status = 0;

        if (capabilities & BIT(timer)) {
            aml_call(device, "_GWS", AML_ARGUMENTS(timer), &status);
            aml_call(device, "_CWS", AML_ARGUMENTS(timer), NULL);
            woke |= status & STATUS_WOKE;
        }
    }
    if (!set_timers(TIMER_OFF))
        FINDING(FINDING_WAKE, "tad",
                "the Time and Alarm device cannot be stopped, and may wake the machine later");
    allow_wake(false);
    return woke;
}
