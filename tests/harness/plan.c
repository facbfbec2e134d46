#include "tests/harness/plan.h"

#include "kernel/lib/slice.h"
#include "kernel/lib/string.h"

static bool pattern_selects(struct slice pattern, const struct test_case *test)
{
    struct slice name = slice_of(test->name);
    size_t suite_length = strcspn(test->name, ".");

    if (slice_equals(pattern, slice_of("main")))
        return test->selection == SELECT_BY_DEFAULT;
    if (test->selection == SELECT_BY_NAME)
        return slice_equals(pattern, name);
    if (test->selection == SELECT_BY_SUITE &&
        (pattern.length < suite_length || memcmp(pattern.data, name.data, suite_length) != 0))
        return false;
    return glob_matches(pattern, name);
}

static bool matches_any(const char *patterns, const char *name)
{
    struct slice list = slice_of(patterns), pattern;

    while (slice_split(&list, ',', &pattern))
        if (glob_matches(pattern, slice_of(name)))
            return true;
    return false;
}

static bool pattern_skips(struct slice pattern, const struct test_case *test)
{
    return glob_matches(pattern, slice_of(test->name));
}

static bool is_asked_for(const struct test_case *test, const struct options *given)
{
    struct slice list = slice_of(given->tests), pattern;

    if (matches_any(given->skip, test->name))
        return false;
    if (!*given->tests)
        return test->selection == SELECT_BY_DEFAULT;
    while (slice_split(&list, ',', &pattern))
        if (pattern_selects(pattern, test))
            return true;
    return false;
}

/* A soak with mode=off never traces, so it needs neither PT nor a control. */
static struct planned_test planned(const struct test_case *test, const struct options *given)
{
    bool traces = test->sleeps != SLEEPS_IN_A_SOAK || given->mode != MODE_OFF;
    bool asked_for = is_asked_for(test, given);
    bool repeats = asked_for && test->sleeps != SLEEPS_IN_A_SOAK && !test->resets && !test->once;

    return (struct planned_test){.definition = test,
                                 .asked_for = asked_for,
                                 .rounds = repeats ? given->loop : 1,
                                 .needs = traces ? test->needs : test->needs & NEED_SLEEP,
                                 .control = traces ? test->control : NULL};
}

/* A test that was asked for and has `control` as its control, or NULL. */
static const struct test_case *controlled_by(const struct test_case *control,
                                             const struct test_case *cases, size_t case_count,
                                             const struct options *given)
{
    for (size_t i = 0; i < case_count; i++) {
        if (!cases[i].control || strcmp(cases[i].control, control->name) != 0)
            continue;

        struct planned_test test = planned(&cases[i], given);

        if (test.asked_for && test.control)
            return &cases[i];
    }
    return NULL;
}

static bool all_match(const struct test_case *cases, size_t case_count, const char *option,
                      const char *patterns,
                      bool (*matches)(struct slice pattern, const struct test_case *test),
                      struct text *error)
{
    struct slice list = slice_of(patterns), pattern;

    while (*patterns && slice_split(&list, ',', &pattern)) {
        bool matched = false;

        for (size_t i = 0; i < case_count; i++)
            matched |= matches(pattern, &cases[i]);
        if (!matched) {
            text_add(error, "%s=%s: \"%.*s\" matches no test", option, patterns,
                     SLICE_ARGS(pattern));
            return false;
        }
    }
    return true;
}

static bool select_tests(struct plan *plan, const struct test_case *cases, size_t case_count,
                         const struct options *given, struct text *error)
{
    bool soaks = false;

    for (const struct test_case *test = cases; test < cases + case_count; test++) {
        const struct test_case *controlled = controlled_by(test, cases, case_count, given);

        if (controlled && matches_any(given->skip, test->name)) {
            text_add(error, "skip=%s: %s cannot pass without its control, %s", given->skip,
                     controlled->name, test->name);
            return false;
        }
        if (controlled || is_asked_for(test, given)) {
            plan->tests[plan->count++] = planned(test, given);
            soaks |= test->sleeps == SLEEPS_IN_A_SOAK;
        }
    }
    if (!plan->count)
        text_add(error, "skip=%s leaves no test to run", given->skip);
    else if (soaks && given->first > last_soak_cycle_of(given))
        text_add(error, "first=%lu lies after the soak's last cycle, cycles=%lu", given->first,
                 given->cycles);
    else
        return true;
    return false;
}

bool plan_select(struct plan *plan, const struct test_case *cases, size_t case_count,
                 const struct options *given, struct text *error)
{
    plan->count = plan->forgotten = 0;
    plan->forgotten_standing = STANDING_NO_PASS;
    if (case_count > PLAN_MAX)
        text_add(error, "this build has more than %d tests", PLAN_MAX);
    else if (all_match(cases, case_count, "tests", given->tests, pattern_selects, error) &&
             all_match(cases, case_count, "skip", given->skip, pattern_skips, error) &&
             select_tests(plan, cases, case_count, given, error))
        return true;
    plan->count = 0;
    return false;
}

bool plan_includes(const struct plan *plan, const char *patterns)
{
    for (size_t i = 0; i < plan->count; i++)
        if (matches_any(patterns, plan->tests[i].definition->name))
            return true;
    return false;
}

bool plan_resume(struct plan *plan, enum standing so_far)
{
    size_t first = 0;

    while (first < plan->count && !plan->tests[first].definition->resets)
        first++;
    plan->forgotten = first;
    plan->forgotten_standing = so_far;
    plan->count -= first;
    memmove(plan->tests, plan->tests + first, plan->count * sizeof(*plan->tests));
    return plan->count;
}

const struct planned_test *plan_find(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->count; i++)
        if (strcmp(plan->tests[i].definition->name, name) == 0)
            return &plan->tests[i];
    return NULL;
}

size_t plan_count_verdicts(const struct plan *plan, enum verdict verdict)
{
    size_t count = 0;

    for (size_t i = 0; i < plan->count; i++)
        count += plan->tests[i].verdict == verdict;
    return count;
}

/*
 * The user asked whether PT survives the sleep, and no test could say. Other passes must not hide
 * that: not a control's, nor that of a test whose sleep had no trace in it.
 */
static bool main_question_unanswered(const struct plan *plan)
{
    const unsigned both = NEED_PT | NEED_SLEEP;
    bool left_open = false;

    for (const struct planned_test *test = plan->tests; test < plan->tests + plan->count; test++)
        if (test->verdict != VERDICT_PASS)
            left_open |= test->asked_for && (test->needs & both) == both;
        else if (test->traced_across_sleep)
            return false;
    return left_open;
}

/* A sleep was asked for, and none was made. Passes that needed none must not hide that. */
static bool sleep_left_out(const struct plan *plan)
{
    bool left_out = false;

    for (const struct planned_test *test = plan->tests; test < plan->tests + plan->count; test++) {
        bool sleeps = test->needs & NEED_SLEEP || test->definition->sleeps != SLEEPS_NEVER;

        if (test->verdict != VERDICT_PASS)
            left_out |= test->asked_for && sleeps;
        else if (test->needs & NEED_SLEEP)
            return false;
    }
    return left_out;
}

/* A control that passed does not make up for its test being skipped. */
static enum standing standing_of(const struct planned_test *test)
{
    if (test->verdict == VERDICT_FAIL)
        return STANDING_FAIL;
    if (test->verdict == VERDICT_ERROR)
        return STANDING_ERROR;
    return test->verdict == VERDICT_PASS && test->asked_for ? STANDING_PASS : STANDING_NO_PASS;
}

enum standing plan_standing(const struct plan *plan)
{
    enum standing standing = plan->forgotten_standing;

    for (size_t i = 0; i < plan->count; i++)
        standing = MAX(standing, standing_of(&plan->tests[i]));
    if (main_question_unanswered(plan) || sleep_left_out(plan))
        return MAX(standing, STANDING_UNANSWERED);
    return standing;
}

enum exit_status plan_exit_status(const struct plan *plan)
{
    enum standing standing = plan_standing(plan);

    if (standing == STANDING_FAIL)
        return STATUS_FAIL;
    if (standing == STANDING_ERROR || plan_count_verdicts(plan, VERDICT_NONE))
        return STATUS_ERROR;
    return standing == STANDING_PASS ? STATUS_PASS : STATUS_SKIP;
}
