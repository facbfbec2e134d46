#include "drivers/acpi/power.h"

#include "drivers/acpi/aml.h"
#include "kernel/time/clock.h"

static acpi_status (*pending_last_step)(void);

void acpi_announce_state(uint8_t state)
{
    aml_call(NULL, "\\_TTS", AML_ARGUMENTS(state), NULL);
}

/* ACPICA calls this in place of its last write. Any failure makes it return that status. */
acpi_status acpi_os_enter_sleep(u8 state, u32 control_a, u32 control_b)
{
    acpi_status status = pending_last_step ? pending_last_step() : AE_OK;

    (void)state;
    if (ACPI_FAILURE(status))
        return status;
    flush_caches();
    if (acpi_gbl_reduced_hardware) {
        acpi_write(control_a, &acpi_gbl_FADT.sleep_control);
    } else {
        acpi_write(control_a, &acpi_gbl_FADT.xpm1a_control_block);
        if (acpi_gbl_FADT.xpm1b_control_block.address)
            acpi_write(control_b, &acpi_gbl_FADT.xpm1b_control_block);
    }
    clock_delay(ACPI_ENTRY_TIMEOUT_S * SECOND);
    return AE_TIME;
}

acpi_status acpi_enter_state(uint8_t state, acpi_status (*last_step)(void))
{
    pending_last_step = last_step;
    return acpi_enter_sleep_state(state);
}
