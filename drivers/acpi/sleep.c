/* S3 with an RTC alarm. Every value and port comes from firmware's tables and AML. */
#include "kernel/power/sleep.h"
#include "drivers/acpi/events.h"
#include "drivers/acpi/power.h"
#include "drivers/clock/rtc.h"
#include "kernel/log/log.h"

/* Firmware takes a few seconds to resume, and the RTC counts whole ones. */
enum { LATE_WAKE_S = 10 };

static struct {
    unsigned seconds;
    uint32_t start; /* by the RTC */
    struct text *error;
} alarm;

static const char *unavailable(void)
{
    uint8_t type_a, type_b;

    if (acpi_gbl_reduced_hardware)
        return "hardware-reduced ACPI has no S3 that ptwake can use";
    if (ACPI_FAILURE(acpi_get_sleep_type_data(ACPI_STATE_S3, &type_a, &type_b)))
        return "firmware offers no S3 (no \\_S3); look for a sleep-state setting in its set-up";
    if (!acpi_gbl_FADT.facs && !acpi_gbl_FADT.Xfacs)
        return "firmware has no FACS to hold the waking vector";
    return NULL;
}

static bool write_vector(phys_t address, phys_t vector)
{
    volatile struct acpi_table_facs *facs =
        address ? acpi_os_map_memory(address, sizeof(*facs)) : NULL;

    if (!facs || !ACPI_COMPARE_NAMESEG(facs->signature, ACPI_SIG_FACS))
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

static bool prepare(phys_t waking_vector, struct text *error)
{
    if (!acpi_pm1_answers()) {
        text_add(error,
                 "the PM1 control register at %#lx reads as all ones: firmware has not "
                 "enabled the power-management block",
                 acpi_gbl_FADT.xpm1a_control_block.address);
        return false;
    }
    acpi_run_events();
    acpi_announce_state(ACPI_STATE_S3);
    if (!set_waking_vector(waking_vector)) {
        text_add(error, "the FACS does not hold the waking vector");
        return false;
    }

    acpi_status status = acpi_enter_sleep_state_prep(ACPI_STATE_S3);

    if (ACPI_FAILURE(status)) {
        text_add(error, "\\_PTS(3) failed with %s", acpi_format_exception(status));
        return false;
    }
    acpi_disable_all_gpes();
    acpi_os_wait_events_complete();
    return true;
}

/* Last of all: an alarm that rang before ACPICA cleared the status bits would be lost. */
static acpi_status arm_alarm(void)
{
    const char *problem = NULL;

    if (!rtc_read(&alarm.start))
        problem = "the RTC gives no time";
    else if (!rtc_arm_alarm((alarm.start + alarm.seconds) % SECONDS_PER_DAY,
                            acpi_gbl_FADT.day_alarm))
        problem = "the RTC does not keep its alarm";
    acpi_clear_event(ACPI_EVENT_RTC);
    /* With FIXED_RTC the bit need not exist, and the alarm wakes the machine some other way. */
    if (ACPI_FAILURE(acpi_enable_event(ACPI_EVENT_RTC, 0)) &&
        !(acpi_gbl_FADT.flags & ACPI_FADT_FIXED_RTC))
        problem = "RTC_EN cannot be set";
    if (problem)
        text_add(alarm.error, "%s, so nothing would wake the machine", problem);
    return problem ? AE_NO_HARDWARE_RESPONSE : AE_OK;
}

static void enter(unsigned seconds, struct text *error)
{
    alarm.seconds = seconds;
    alarm.error = error;

    acpi_status status = acpi_enter_state(ACPI_STATE_S3, arm_alarm);

    if (status == AE_TIME)
        text_add(error, "the machine was still running %d s after the write of SLP_EN",
                 ACPI_ENTRY_TIMEOUT_S);
    else if (!error->length)
        text_add(error, "ACPICA could not enter S3: %s", acpi_format_exception(status));
}

/* Firmware may have cleared the status bits, so the time asleep is what tells an early wake. */
static void report_wake(void)
{
    u64 pm1_event = 0;
    uint32_t now;

    acpi_read(&pm1_event, &acpi_gbl_FADT.xpm1a_event_block);
    if (!rtc_read(&now)) {
        log_finding("the RTC gives no time after wake");
        return;
    }

    unsigned asleep = (now + SECONDS_PER_DAY - alarm.start) % SECONDS_PER_DAY;

    log_note("wake %u: after %u s by the RTC, PM1_STS %#06x", sleep_count(), asleep,
             (uint16_t)pm1_event);
    if (asleep < alarm.seconds || asleep > alarm.seconds + LATE_WAKE_S)
        log_finding("%s wake: the alarm was set for %u s, and %u s passed",
                    asleep < alarm.seconds ? "early" : "late", alarm.seconds, asleep);
}

static void leave(bool slept)
{
    if (slept) {
        report_wake();
        acpi_write_bit_register(ACPI_BITREG_SCI_ENABLE, 1); /* firmware can leave it clear */
    }
    rtc_disarm_alarm();
    acpi_disable_event(ACPI_EVENT_RTC, 0);
    acpi_clear_event(ACPI_EVENT_RTC);
    acpi_leave_sleep_state_prep(ACPI_STATE_S3);
    acpi_clear_event(ACPI_EVENT_POWER_BUTTON);
    acpi_disable_all_gpes();
}

static void finish(void)
{
    acpi_leave_sleep_state(ACPI_STATE_S3); /* runs \_WAK, and logs its errors itself */
    set_waking_vector(0);
    acpi_announce_state(ACPI_STATE_S0);
    acpi_run_events();
}

void acpi_sleep_init(void)
{
    static const struct platform_sleep_ops ops = {unavailable, prepare, enter, leave, finish};

    if (!unavailable() && acpi_gbl_FADT.flags & ACPI_FADT_LOW_POWER_S0)
        log_finding("firmware prefers low-power idle to S3, so its S3 path may be untested");
    sleep_set_platform(&ops);
}
