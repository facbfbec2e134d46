// Built with: boot/uefi/soak.c $(OPTION_SOURCES)
/* The loader's choice after a soak hung. */
#include <time.h>

#include "boot/uefi/soak.h"
#include "kernel/options/syntax.h"
#include "kernel/power/phase.h"
#include "tests/host/unit/unit.h"

enum { START_S = 5000 };

static struct record_run run;

static void start(const char *words)
{
    options_set_defaults(&options);
    assert_true(options_parse_words(&options, slice_of(words), &(struct text){0}));
    run = (struct record_run){.start_s = START_S};
}

/* `expected` is "" if the soak must stop. Cycle 0 stands for a hang in its control. */
static void hang(uint64_t cycle, enum phase phase, uint64_t now_s, const char *expected)
{
    struct record_place place = {
        .phase = phase, .cycle = cycle ?: 1, .resumable = cycle > 0, .test = "a test"};
    struct record_run next = {0};
    struct text words = TEXT(64);

    assert_int_equal(soak_go_on(&run, place, now_s, &next, &words), *expected != '\0');
    assert_string_equal(words.data, expected);
    if (*expected)
        run = next;
}

UNIT_TEST(it_goes_on_from_the_next_cycle_and_counts_by_phase)
{
    start("onhang=continue cycles=10");
    hang(0, PHASE_ASLEEP, START_S, "");
    hang(3, PHASE_ASLEEP, START_S, "first=4");
    hang(0, PHASE_THAW, START_S, "first=4");
    hang(9, PHASE_ASLEEP, START_S, "first=10");
    hang(10, PHASE_ASLEEP, START_S, "");
    assert_int_equal(run.hangs[PHASE_ASLEEP], 2);
    assert_int_equal(run.hangs[PHASE_THAW], 1);
}

UNIT_TEST(a_duration_counts_from_the_first_stretch)
{
    start("onhang=continue duration=1000");
    hang(3, PHASE_ASLEEP, START_S + 100, "first=4 duration=900");
    hang(5, PHASE_ASLEEP, START_S + 999, "first=6 duration=1");
    hang(6, PHASE_ASLEEP, 0, "first=7 duration=1000"); /* the clock was lost */
    hang(7, PHASE_ASLEEP, START_S + 1000, "");
}

UNIT_TEST(it_stops_unless_asked_and_after_too_many_hangs)
{
    start("cycles=10");
    hang(3, PHASE_ASLEEP, START_S, "");
    start("onhang=continue onfail=halt cycles=10");
    hang(3, PHASE_ASLEEP, START_S, "");
    start("onhang=continue cycles=10");
    for (unsigned i = 0; i < SOAK_HANGS_MAX; i++)
        hang(3, PHASE_ASLEEP, START_S, "first=4");
    hang(3, PHASE_ASLEEP, START_S, "");
}

UNIT_TEST(days_are_counted_as_the_c_library_counts_them)
{
    for (time_t day = 0; day < 50000; day++) {
        const struct tm *date = gmtime(&(time_t){day * (time_t)SECONDS_IN_A_DAY});

        assert_int_equal(days_since_year_0(1900 + date->tm_year, 1 + date->tm_mon, date->tm_mday),
                         days_since_year_0(1970, 1, 1) + day);
    }
}
