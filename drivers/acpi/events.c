#include "drivers/acpi/events.h"

#include "drivers/acpi/tables.h"
#include "kernel/log/finding.h"

enum { QUEUE_SIZE = 256 };

static acpi_osd_handler sci_handler;
static void *sci_context;

static struct work {
    acpi_osd_exec_callback run;
    void *context;
} queue[QUEUE_SIZE];
static size_t queued, done;

acpi_status acpi_os_install_interrupt_handler(u32 number, acpi_osd_handler handler, void *context)
{
    (void)number;
    sci_handler = handler;
    sci_context = context;
    return AE_OK;
}

acpi_status acpi_os_remove_interrupt_handler(u32 number, acpi_osd_handler handler)
{
    (void)handler;
    return acpi_os_install_interrupt_handler(number, NULL, NULL);
}

acpi_status acpi_os_execute(acpi_execute_type type, acpi_osd_exec_callback run, void *context)
{
    (void)type;
    if (queued - done == QUEUE_SIZE)
        return AE_LIMIT;
    queue[queued++ % QUEUE_SIZE] = (struct work){run, context};
    return AE_OK;
}

void acpi_os_wait_events_complete(void)
{
    /* Work may queue more work; firmware that does so for ever must not hang the run. */
    for (size_t limit = done + (size_t)4 * QUEUE_SIZE; done < queued;) {
        if (done == limit) {
            FINDING(FINDING_ACPI, "events", "ACPI events keep causing more events");
            return;
        }

        struct work work = queue[done++ % QUEUE_SIZE];

        work.run(work.context);
    }
}

bool acpi_pm1_answers(void)
{
    u64 control;

    return ACPI_SUCCESS(acpi_read(&control, &acpi_gbl_FADT.xpm1a_control_block)) &&
           (uint16_t)control != UINT16_MAX;
}

void acpi_poll_sci(void)
{
    if (sci_handler && acpi_pm1_answers())
        sci_handler(sci_context);
}

void acpi_run_events(void)
{
    acpi_poll_sci();
    acpi_os_wait_events_complete();
}
