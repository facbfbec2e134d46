/* S3, and the steps that S4 shares with it. Every value and port comes from firmware's tables and
 * AML. */
#include "kernel/power/sleep.h"
#include "drivers/acpi/alarm.h"
#include "drivers/acpi/aml.h"
#include "drivers/acpi/button.h"
#include "drivers/acpi/events.h"
#include "drivers/acpi/power.h"
#include "drivers/acpi/regions.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"
#include "kernel/power/phase.h"
#include "kernel/power/syscore.h"

#define SET_UP_HINT                                                                              \
    "in its set-up, look for \"Sleep State\" (choose S3 or Linux) or \"ACPI Sleep State\", and " \
    "turn off \"Modern Standby\" or \"Low Power S0 Idle\""

static struct text *entry_error;
static bool is_ready, in_progress;
static uint8_t target;

static bool prefers_idle(void)
{
    return acpi_gbl_FADT.flags & ACPI_FADT_LOW_POWER_S0;
}

static volatile struct acpi_table_facs *map_facs(phys_t address)
{
    struct acpi_table_facs *facs = address ? acpi_os_map_memory(address, sizeof(*facs)) : NULL;

    return facs && ACPI_COMPARE_NAMESEG(facs->signature, ACPI_SIG_FACS) ? facs : NULL;
}

static const char *unavailable(void)
{
    uint8_t type_a, type_b;

    if (acpi_gbl_reduced_hardware)
        return "firmware uses hardware-reduced ACPI, which has no S3 that ptwake can "
               "use; " SET_UP_HINT;
    if (ACPI_FAILURE(acpi_get_sleep_type_data(ACPI_STATE_S3, &type_a, &type_b)))
        return prefers_idle()
                   ? "firmware offers Modern Standby in place of S3 (no \\_S3); " SET_UP_HINT
                   : "firmware offers no S3 (no \\_S3); " SET_UP_HINT;
    if (!map_facs(acpi_gbl_FADT.facs) && !map_facs(acpi_gbl_FADT.Xfacs))
        return "firmware has no FACS to hold the waking vector; look for a firmware update";
    return acpi_alarm_unavailable();
}

static bool write_vector(phys_t address, phys_t vector)
{
    volatile struct acpi_table_facs *facs = map_facs(address);

    if (!facs)
        return false;
    facs->firmware_waking_vector = vector;
    facs->xfirmware_waking_vector = 0; /* if set, firmware would enter it in protected mode */
    return facs->firmware_waking_vector == vector;
}

/* The FADT can name two tables, and nothing says which one firmware reads. ACPICA writes one. */
static bool set_waking_vector(phys_t vector)
{
    bool first = write_vector(acpi_gbl_FADT.facs, vector);

    return write_vector(acpi_gbl_FADT.Xfacs, vector) || first;
}

/* An error that ACPICA forgives, such as a missing name, is only a finding: Linux sleeps too. */
static bool run_pts(struct text *error)
{
    aml_take_error();

    acpi_status status = acpi_enter_sleep_state_prep(target);

    if (ACPI_SUCCESS(status)) {
        acpi_succeeded("\\_PTS or _SST", aml_take_error());
        return true;
    }
    if (options.pts == PTS_LENIENT) {
        acpi_succeeded("\\_PTS", status);
        return true;
    }
    text_add(error, "\\_PTS(%u) failed with %s; pts=lenient would sleep all the same", target,
             acpi_format_exception(status));
    return false;
}

bool acpi_sleep_prepare(uint8_t state, phys_t waking_vector, struct text *error)
{
    target = state;
    if (!acpi_pm1_answers()) {
        text_add(error,
                 "the PM1 control register at %#lx reads as all ones: firmware has not "
                 "enabled the power-management block",
                 acpi_gbl_FADT.xpm1a_control_block.address);
        return false;
    }
    acpi_run_events();
    acpi_announce_state(target);
    in_progress = true;
    if (!set_waking_vector(waking_vector) && waking_vector) {
        text_add(error, "the FACS does not hold the waking vector");
        return false;
    }
    if (!run_pts(error))
        return false;
    acpi_disable_all_gpes();
    acpi_os_wait_events_complete();
    acpi_drain_ec();
    return true;
}

static bool prepare(phys_t waking_vector, struct text *error)
{
    return acpi_sleep_prepare(ACPI_STATE_S3, waking_vector, error);
}

static acpi_status arm_alarm(void)
{
    if (!acpi_alarm_arm(entry_error))
        return AE_NO_HARDWARE_RESPONSE;
    if (target == ACPI_STATE_S4)
        phase_enter(PHASE_POWER_OFF);
    return AE_OK;
}

void acpi_sleep_enter(unsigned seconds, struct text *error)
{
    u32 woke = 0;

    entry_error = error;
    acpi_alarm_prepare(seconds);
    acpi_button_listen(false);

    acpi_status status = acpi_enter_state(target, arm_alarm);

    acpi_read_bit_register(ACPI_BITREG_WAKE_STATUS, &woke);
    if (status == AE_TIME)
        text_add(error, "the machine was still running %d s after the write of SLP_EN%s",
                 ACPI_ENTRY_TIMEOUT_S, woke ? ": it woke without having lost power" : "");
    else if (!error->length)
        text_add(error, "ACPICA could not enter S%u: %s", target, acpi_format_exception(status));
}

static void leave(bool slept)
{
    /* Firmware can leave these off. GBL_EN lets it signal that it has released the global lock. */
    if (slept) {
        acpi_write_bit_register(ACPI_BITREG_SCI_ENABLE, 1);
        acpi_write_bit_register(ACPI_BITREG_GLOBAL_LOCK_ENABLE, 1);
    }
    acpi_alarm_disarm();
    acpi_leave_sleep_state_prep(target);
    acpi_clear_event(ACPI_EVENT_POWER_BUTTON);
    acpi_disable_all_gpes();
}

static void finish(void)
{
    acpi_drain_ec();
    aml_take_error();
    acpi_leave_sleep_state(target);
    acpi_succeeded("\\_WAK or _SST", aml_take_error());
    set_waking_vector(0);
    in_progress = false;
    acpi_announce_state(ACPI_STATE_S0);
    acpi_run_events(); /* the method of a wake GPE may be what records the wake's source */
    acpi_alarm_finish();
    acpi_button_listen(true);
}

/* After a panic in mid-sleep, firmware must not take the reset for a wake into the dead kernel. */
static void abandon(void)
{
    if (!in_progress)
        return;
    leave(false);
    acpi_write_bit_register(ACPI_BITREG_WAKE_STATUS, ACPI_CLEAR_STATUS);
    set_waking_vector(0);
}

uint32_t acpi_hardware_signature(void)
{
    volatile struct acpi_table_facs *facs =
        map_facs(acpi_gbl_FADT.Xfacs) ?: map_facs(acpi_gbl_FADT.facs);

    return facs ? facs->hardware_signature : 0;
}

bool acpi_sleep_ready(void)
{
    return is_ready;
}

void acpi_sleep_init(void)
{
    static struct syscore_ops syscore = {.name = "acpi", .shutdown = abandon};
    static const struct platform_sleep_ops ops = {unavailable, prepare, acpi_sleep_enter, leave,
                                                  finish};
    uint8_t type_a, type_b;

    aml_watch_errors();
    if (ACPI_SUCCESS(acpi_get_sleep_type_data(ACPI_STATE_S3, &type_a, &type_b)))
        log_note("s3: sleep type %u, %u; PM1a control at %#lx", type_a, type_b,
                 acpi_gbl_FADT.xpm1a_control_block.address);
    if (!unavailable() && prefers_idle())
        FINDING(FINDING_OTHER, "prefers-idle",
                "firmware prefers low-power idle to S3, so its S3 path may be untested");
    syscore_register(&syscore);
    sleep_set_platform(&ops);
    is_ready = true;
}
