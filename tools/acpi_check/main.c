/*
 * Starts the kernel's ACPI code on the stand-in board, and takes it through one sleep.
 *
 *     acpi-board zeros|ones [OPTION=VALUE ...] <TABLES
 *
 * The first word is what unwritten memory holds; with ones it stops before the sleep. Facts and
 * the kernel's log, whose lines start with #, go to standard output. tools/acpi-check gathers the
 * tables, and makes the report.
 */
#include <setjmp.h>

#include "drivers/acpi/acpi.h"
#include "drivers/acpi/tables.h"
#include "drivers/acpi/wake.h"
#include "drivers/tpm/tpm.h"
#include "drivers/watchdog/wdat.h"
#include "kernel/log/console.h"
#include "kernel/log/log.h"
#include "kernel/mm/heap.h"
#include "kernel/options/options.h"
#include "kernel/options/syntax.h"
#include "kernel/power/shutdown.h"
#include "kernel/power/sleep.h"
#include "kernel/power/syscore.h"
#include "tools/acpi_check/board/board.h"
#include "tools/acpi_check/facts.h"
#include "tools/acpi_check/firmware.h"

enum { WAKING_VECTOR = 0x11000 };

static const struct platform_sleep_ops *platform;
static jmp_buf trampoline;
static unsigned sleeps;

void console_write_line(struct slice line)
{
    printf("%.*s\n", SLICE_ARGS(line));
}

void sleep_set_platform(const struct platform_sleep_ops *ops)
{
    platform = ops;
}

unsigned sleep_count(void)
{
    return sleeps;
}

static void wake(unsigned sleep_type, bool by_alarm)
{
    fact("sleep", "SLP_TYP %u written, waking vector %s, RTC alarm %s", sleep_type,
         firmware_wakes_at(WAKING_VECTOR) ? "set" : "not set", by_alarm ? "set" : "not set");
    sleeps++;
    longjmp(trampoline, 1);
}

static void enter(struct text *error)
{
    board_waking_vector = wake;
    if (setjmp(trampoline))
        syscore_early_restore();
    else
        platform->enter(options.sleep, error);
    board_waking_vector = NULL;
    platform->leave(sleeps);
}

/* The steps of sleep_through() that concern firmware. */
static void sleep_once(void)
{
    struct text error = TEXT(LOG_LINE_MAX);

    if (platform->prepare(WAKING_VECTOR, &error))
        enter(&error);
    platform->finish();
    if (sleeps)
        fact("result", "ptwake will try S3");
    else
        fact("result", "ptwake cannot put the stand-in to sleep: %s", error.data);
}

static void run_methods_alone(uint8_t number)
{
    union acpi_object state = {.integer = {ACPI_TYPE_INTEGER, number}};
    struct acpi_object_list arguments = {1, &state};

    acpi_evaluate_object(NULL, METHOD_PATHNAME__PTS, &arguments, NULL);
    acpi_evaluate_object(NULL, METHOD_PATHNAME__WAK, &arguments, NULL);
}

static bool read_options(char **words)
{
    struct text error = TEXT(OPTION_ERROR_MAX);

    options_set_defaults(&options);
    options.pts = PTS_LENIENT; /* real hardware would have answered */
    for (; *words; words++)
        if (!options_parse_words(&options, slice_of(*words), &error)) {
            fprintf(stderr, "%s\n", error.data);
            return false;
        }
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 2 || !read_options(argv + 2))
        return STATUS_USAGE;
    setvbuf(stdout, NULL, _IOLBF, 0);
    board_fill = strcmp(argv[1], "ones") == 0 ? UINT8_MAX : 0;
    board_memory_init();
    heap_init();
    acpi_tables_init(firmware_install_tables(stdin));
    if (acpi_tables_usable()) {
        facts_of_tables();
        fact("WDAT watchdog", wdat_init() ? "yes" : "no");
    }
    acpi_init();
    if (!platform) {
        fact("result", "ptwake cannot use these tables, and will skip its tests of S3");
        return STATUS_FAIL;
    }
    tpm_init();
    facts_of_namespace();
    if (board_fill)
        return STATUS_PASS;
    if (ACPI_SUCCESS(acpi_get_sleep_type_data(ACPI_STATE_S4, &(uint8_t){0}, &(uint8_t){0})))
        run_methods_alone(ACPI_STATE_S4);
    if (platform->unavailable()) {
        run_methods_alone(ACPI_STATE_S3); /* set-up may be able to switch S3 on */
        fact("result", "ptwake will skip its tests of S3: %s", platform->unavailable());
        return STATUS_PASS;
    }
    sleep_once();
    return sleeps ? STATUS_PASS : STATUS_FAIL;
}
