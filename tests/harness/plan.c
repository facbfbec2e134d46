#include "tests/harness/plan.h"

#include "kernel/lib/slice.h"
#include "kernel/lib/string.h"

static bool pattern_selects(struct slice pattern, const struct test_case *test)
{
    struct slice name = slice_of(test->name);
    size_t suite_length = strcspn(test->name, ".");

    if (test->selection == SELECT_BY_NAME)
        return slice_equals(pattern, name);
    if (test->selection == SELECT_BY_SUITE &&
        (pattern.length < suite_length || memcmp(pattern.data, name.data, suite_length) != 0))
        return false;
    return glob_matches(pattern, name);
}

static bool is_asked_for(const struct test_case *test, const char *patterns)
{
    struct slice list = slice_of(patterns), pattern;

    if (!*patterns)
        return test->selection == SELECT_BY_DEFAULT;
    while (slice_split(&list, ',', &pattern))
        if (pattern_selects(pattern, test))
            return true;
    return false;
}

static bool is_wanted_control(const struct test_case *control, const struct test_case *cases,
                              size_t case_count, const char *patterns)
{
    for (size_t i = 0; i < case_count; i++)
        if (cases[i].control && strcmp(cases[i].control, control->name) == 0 &&
            is_asked_for(&cases[i], patterns))
            return true;
    return false;
}

static bool all_match(const struct test_case *cases, size_t case_count, const char *patterns,
                      struct text *error)
{
    struct slice list = slice_of(patterns), pattern;

    while (*patterns && slice_split(&list, ',', &pattern)) {
        bool matched = false;

        for (size_t i = 0; i < case_count; i++)
            matched |= pattern_selects(pattern, &cases[i]);
        if (!matched) {
            text_add(error, "tests=%s: \"%.*s\" matches no test", patterns, SLICE_ARGS(pattern));
            return false;
        }
    }
    return true;
}

bool plan_select(struct plan *plan, const struct test_case *cases, size_t case_count,
                 const char *patterns, struct text *error)
{
    plan->count = plan->forgotten = 0;
    plan->forgotten_standing = STANDING_NO_PASS;
    if (case_count > PLAN_MAX) {
        text_add(error, "this build has more than %d tests", PLAN_MAX);
        return false;
    }
    if (!all_match(cases, case_count, patterns, error))
        return false;
    for (const struct test_case *test = cases; test < cases + case_count; test++) {
        bool asked_for = is_asked_for(test, patterns);

        if (asked_for || is_wanted_control(test, cases, case_count, patterns))
            plan->tests[plan->count++] =
                (struct planned_test){.definition = test, .asked_for = asked_for};
    }
    return true;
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
 * The user asked whether PT survives S3, and no test could say. Other passes must not hide that:
 * not a control's, nor that of a test whose sleep had no trace in it.
 */
static bool main_question_unanswered(const struct plan *plan)
{
    const unsigned both = NEED_PT | NEED_S3;
    bool left_open = false;

    for (const struct planned_test *test = plan->tests; test < plan->tests + plan->count; test++)
        if (test->verdict != VERDICT_PASS)
            left_open |= test->asked_for && (test->definition->needs & both) == both;
        else if (test->traced_across_s3)
            return false;
    return left_open;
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
    return main_question_unanswered(plan) ? MAX(standing, STANDING_UNANSWERED) : standing;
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
