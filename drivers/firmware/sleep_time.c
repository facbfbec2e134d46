#include "drivers/firmware/sleep_time.h"

#include "drivers/acpi/tables.h"
#include "kernel/log/finding.h"
#include "kernel/log/log.h"
#include "kernel/power/sleep_log.h"
#include "kernel/time/clock.h"

static struct direction {
    uint64_t total, slowest;
    const char *slowest_name;
} down, up;

static struct sleep_times times;

/* Firmware's times in the sleeps that have no line of their own. */
static struct total {
    const char *name;
    uint64_t count, us, least_us, most_us;
} totals[] = {{.name = "suspend"}, {.name = "resume"}};

/* Firmware writes both at each sleep. */
static const volatile struct acpi_s3pt_resume *resume_record;
static const volatile struct acpi_s3pt_suspend *suspend_record;
static uint32_t resumes_seen;

/* Both tables hold a header, and then records that each begin with their type and length. */
static const void *find_record(const void *table, size_t start, size_t end, uint16_t type,
                               size_t size)
{
    while (start + size <= end) {
        const struct acpi_fpdt_header *record = (const void *)((const char *)table + start);

        if (record->type == type && record->length >= size)
            return record;
        if (record->length < sizeof(*record))
            break;
        start += record->length;
    }
    return NULL;
}

void sleep_time_init(void)
{
    const struct acpi_table_fpdt *fpdt = acpi_find_table(ACPI_SIG_FPDT);
    const struct acpi_fpdt_s3pt_pointer *pointer =
        fpdt ? find_record(fpdt, sizeof(*fpdt), fpdt->header.length, ACPI_FPDT_TYPE_S3PERF,
                           sizeof(*pointer))
             : NULL;

    if (!pointer || !pointer->address)
        return;
    log_step("reading firmware's own times; disable=fpdt would leave them alone");

    const struct acpi_table_s3pt *s3pt = acpi_os_map_memory(pointer->address, sizeof(*s3pt));

    if (!s3pt || !ACPI_COMPARE_NAMESEG((const char *)s3pt->signature, ACPI_SIG_S3PT) ||
        s3pt->length > PAGE_SIZE || !acpi_os_map_memory(pointer->address, s3pt->length))
        return;
    resume_record = find_record(s3pt, sizeof(*s3pt), s3pt->length, ACPI_S3PT_TYPE_RESUME,
                                sizeof(*resume_record));
    suspend_record = find_record(s3pt, sizeof(*s3pt), s3pt->length, ACPI_S3PT_TYPE_SUSPEND,
                                 sizeof(*suspend_record));
    resumes_seen = resume_record ? resume_record->resume_count : 0;
}

static void add(struct direction *direction, const char *name, uint64_t ns)
{
    direction->total += ns;
    if (ns >= direction->slowest) {
        direction->slowest = ns;
        direction->slowest_name = name;
    }
}

void sleep_time_add(enum phase phase, uint64_t ns)
{
    add(phase < PHASE_ASLEEP ? &down : &up, phase_name(phase), ns);
}

/* Firmware gives 0 for a time that it does not measure. */
static void add_to_total(struct total *total, uint64_t us)
{
    if (!us)
        return;
    total->least_us = total->count++ ? MIN(total->least_us, us) : us;
    total->most_us = MAX(total->most_us, us);
    total->us += us;
}

void sleep_time_log_totals(void)
{
    for (struct total *total = totals; total < totals + ARRAY_SIZE(totals); total++) {
        if (total->count)
            log_note("timings: firmware=%s us=%lu count=%lu least_us=%lu most_us=%lu", total->name,
                     total->us, total->count, total->least_us, total->most_us);
        *total = (struct total){.name = total->name};
    }
}

/* Only if firmware has counted this wake: many fill the table in once, or never. */
static void add_firmware_times(void)
{
    if (!resume_record || resume_record->resume_count == resumes_seen)
        return;
    resumes_seen = resume_record->resume_count;

    uint64_t start = suspend_record ? suspend_record->suspend_start : 0;
    uint64_t end = suspend_record ? suspend_record->suspend_end : 0;
    uint64_t suspend = start && end > start ? end - start : 0, resume = resume_record->full_resume;

    if (sleep_is_logged()) {
        log_note("fpdt: suspend_us=%lu resume_us=%lu", suspend / MICROSECOND, resume / MICROSECOND);
    } else {
        add_to_total(&totals[0], suspend / MICROSECOND);
        add_to_total(&totals[1], resume / MICROSECOND);
    }
    add(&down, "firmware", suspend);
    add(&up, "firmware", resume);
    times.has_firmware_times = true;
}

static void judge(const char *what, struct direction *direction, uint64_t *longest)
{
    if (direction->total > options.slow * SECOND)
        finding_report(
            &(struct finding){FINDING_SLOW, what, .amount = direction->total / MILLISECOND},
            "slow %s: it took %lu ms, of which %lu were in the phase %s; slow= allows %lu s", what,
            direction->total / MILLISECOND, direction->slowest / MILLISECOND,
            direction->slowest_name, options.slow);
    *longest = MAX(*longest, direction->total);
    *direction = (struct direction){0};
}

void sleep_time_judge(void)
{
    if (!times.sleeps++)
        finding_log_checked(FINDING_SLOW, "suspend,resume");
    add_firmware_times();
    judge("suspend", &down, &times.longest_suspend);
    judge("resume", &up, &times.longest_resume);
}

struct sleep_times sleep_times(void)
{
    return times;
}
