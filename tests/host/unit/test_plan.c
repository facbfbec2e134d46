// Built with: tests/harness/plan.c tests/harness/unused_options.c $(OPTION_SOURCES)
#include "kernel/lib/string.h"
#include "kernel/options/syntax.h"
#include "tests/harness/unused_options.h"
#include "tests/host/unit/unit.h"

static const struct test_case cases[] = {
    {.name = "s.off", .needs = NEED_SLEEP, .selection = SELECT_BY_DEFAULT},
    {.name = "s.control", .needs = NEED_SLEEP | NEED_PT, .selection = SELECT_BY_DEFAULT},
    {.name = "s.mode",
     .needs = NEED_SLEEP | NEED_PT,
     .selection = SELECT_BY_DEFAULT,
     .control = "s.control"},
    {.name = "s.idle", .needs = NEED_PT},
    {.name = "suspend.soak",
     .needs = NEED_SLEEP | NEED_PT,
     .selection = SELECT_BY_NAME,
     .control = "s.control",
     .sleeps = SLEEPS_IN_A_SOAK},
    {.name = "deep", .selection = SELECT_BY_NAME, .sleeps = SLEEPS_ONCE},
    {.name = "bench.x", .selection = SELECT_BY_SUITE},
    {.name = "z.reset", .selection = SELECT_BY_SUITE, .control = "s.idle", .resets = true},
    {.name = "z.last", .selection = SELECT_BY_SUITE},
};

static struct plan plan;

/* `words` is the value of tests=, and any other options after it. */
static bool select_by(const char *words, struct text *error)
{
    struct text line = TEXT(256);

    text_add(&line, "%s%s", *words && *words != ' ' ? "tests=" : "", words);
    options_set_defaults(&options);
    assert_true(options_parse_words(&options, slice_of(line.data), error));
    return plan_select(&plan, cases, ARRAY_SIZE(cases), &options, error);
}

static void assert_selects(const char *patterns, const char *expected)
{
    struct text names = TEXT(256);

    if (select_by(patterns, &names))
        for (size_t i = 0; i < plan.count; i++)
            text_add(&names, "%s ", plan.tests[i].definition->name);
    assert_string_equal(names.data, expected);
}

/* A letter for each test's verdict, in order. */
static enum exit_status status_of(const char *patterns, const char *verdicts)
{
    static const enum verdict by_letter[128] = {
        ['P'] = VERDICT_PASS, ['S'] = VERDICT_SKIP, ['E'] = VERDICT_ERROR, ['F'] = VERDICT_FAIL};

    assert_true(select_by(patterns, &(struct text){0}));
    for (size_t i = 0; i < plan.count; i++) {
        plan.tests[i].verdict = by_letter[(uint8_t)verdicts[i]];
        plan.tests[i].traced_across_sleep = strcmp(plan.tests[i].definition->name, "s.mode") == 0;
    }
    return plan_exit_status(&plan);
}

UNIT_TEST(patterns_select_in_the_order_of_running)
{
    assert_selects("", "s.off s.control s.mode ");
    assert_selects("main,s.idle", "s.off s.control s.mode s.idle ");
    assert_selects("*", "s.off s.control s.mode s.idle ");
    assert_selects("s.idle,s.off,s.off", "s.off s.idle ");
    assert_selects("bench.*,suspend.soak", "s.control suspend.soak bench.x ");
}

UNIT_TEST(a_test_brings_its_control)
{
    assert_selects("s.mode", "s.control s.mode ");
}

UNIT_TEST(every_pattern_must_match)
{
    assert_selects("s.off,typo", "tests=s.off,typo: \"typo\" matches no test");
    assert_selects("su*", "tests=su*: \"su*\" matches no test");
}

UNIT_TEST(the_worst_verdict_sets_the_status)
{
    assert_int_equal(status_of("", "PPP"), STATUS_PASS);
    assert_int_equal(status_of("", "EPF"), STATUS_FAIL);
    assert_int_equal(status_of("", "ESS"), STATUS_ERROR);
    assert_int_equal(status_of("", "PP-"), STATUS_ERROR);
    assert_int_equal(status_of("s.off,s.idle", "SS"), STATUS_SKIP);
}

UNIT_TEST(other_passes_do_not_answer_for_pt_across_s3)
{
    assert_int_equal(status_of("s.*", "PSSP"), STATUS_SKIP);
    assert_int_equal(status_of("s.mode", "PS"), STATUS_SKIP);
    assert_int_equal(status_of("", "PPS"), STATUS_SKIP);
    assert_int_equal(status_of("", "PSP"), STATUS_PASS);
    assert_int_equal(status_of("s.control", "P"), STATUS_PASS);
}

UNIT_TEST(a_sleep_that_was_asked_for_and_not_made_is_no_pass)
{
    assert_int_equal(status_of("s.off,s.idle", "SP"), STATUS_SKIP);
    assert_int_equal(status_of("s.off,s.idle", "PS"), STATUS_PASS);
    assert_int_equal(status_of("s.idle", "P"), STATUS_PASS);
    assert_int_equal(status_of("s.idle,deep", "PS"), STATUS_SKIP);
    assert_int_equal(status_of("s.off,deep", "SP"), STATUS_SKIP);
    assert_int_equal(status_of("s.off,deep", "PS"), STATUS_PASS);
}

UNIT_TEST(skip_leaves_tests_out_but_never_a_needed_control)
{
    assert_selects(" skip=s.off", "s.control s.mode ");
    assert_selects("* skip=s.control,s.m*", "s.off s.idle ");
    assert_selects(" skip=bench.*", "s.off s.control s.mode ");
    assert_selects(" skip=s.c*", "skip=s.c*: s.mode cannot pass without its control, s.control");
    assert_selects(" skip=typo", "skip=typo: \"typo\" matches no test");
    assert_selects(" skip=*", "skip=* leaves no test to run");
}

UNIT_TEST(a_soak_that_never_traces_needs_only_the_sleep)
{
    assert_selects("suspend.soak mode=off", "suspend.soak ");
    assert_int_equal(plan.tests[0].needs, NEED_SLEEP);
    assert_int_equal(status_of("suspend.soak mode=off", "P"), STATUS_PASS);
}

UNIT_TEST(a_soak_must_have_a_cycle)
{
    assert_selects("suspend.soak first=20 cycles=10",
                   "first=20 lies after the soak's last cycle, cycles=10");
    assert_selects("suspend.soak first=10 cycles=10", "s.control suspend.soak ");
    assert_selects("suspend.soak first=20 duration=60", "s.control suspend.soak ");
}

static void assert_unused(const char *words, const char *expected)
{
    struct text names = TEXT(256);

    assert_true(select_by(words, &names));
    add_unused_options(&names, &plan, &options);
    assert_string_equal(names.data, expected);
}

UNIT_TEST(options_that_no_selected_test_reads_are_named)
{
    assert_unused("s.idle cycles=50 regions=3 nwakes=2 sleep=9", "regions,cycles,nwakes");
    assert_unused("suspend.soak cycles=50 regions=3", "");
}

UNIT_TEST(a_control_does_not_pass_for_its_skipped_test)
{
    assert_int_equal(status_of("z.reset", "PS"), STATUS_SKIP);
}

UNIT_TEST(a_resumed_plan_ends_as_the_whole_one_would)
{
    enum { TESTS = 6, BEFORE_RESET = 4, CHOICES = 4 };

    for (unsigned all = 0; all < 1U << 2 * TESTS; all++) {
        char verdicts[TESTS];

        for (size_t i = 0; i < TESTS; i++)
            verdicts[i] = "PSEF"[(all >> 2 * i) % CHOICES];

        enum exit_status whole = status_of("s.*,z.*", verdicts);
        enum verdict reset = plan.tests[BEFORE_RESET].verdict, last = plan.tests[TESTS - 1].verdict;

        plan.tests[BEFORE_RESET].verdict = plan.tests[TESTS - 1].verdict = VERDICT_NONE;
        assert_true(plan_resume(&plan, plan_standing(&plan)));
        assert_int_equal(plan.forgotten, BEFORE_RESET);
        plan.tests[0].verdict = reset;
        plan.tests[1].verdict = last;
        assert_int_equal(plan_exit_status(&plan), whole);
    }
    status_of("s.idle", "P");
    assert_false(plan_resume(&plan, STANDING_PASS));
}
