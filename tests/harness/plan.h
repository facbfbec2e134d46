/* Which tests run, and what their verdicts add up to. Needs no hardware. */
#pragma once

#include "kernel/options/options.h"
#include "kernel/power/shutdown.h"
#include "tests/harness/test.h"

enum { PLAN_MAX = 512 };

struct planned_test {
    const struct test_case *definition;
    bool asked_for; /* and not just added as another's control */
    /* The definition's, unless the options take them away. */
    unsigned needs;
    const char *control;
    uint64_t rounds; /* by loop=, unless the run fails first */
    enum verdict verdict;
    bool traced_across_sleep;
};

/* What some verdicts add up to. Of two parts of a run, the later in this list counts. */
enum standing {
    STANDING_NO_PASS,
    STANDING_PASS,
    STANDING_UNANSWERED, /* tests of a sleep were skipped, and none that passed made up for it */
    STANDING_ERROR,
    STANDING_FAIL,
    STANDINGS,
};

struct plan {
    size_t forgotten; /* tests that an earlier kernel ran, ahead of these */
    enum standing forgotten_standing;
    size_t count;
    struct planned_test tests[PLAN_MAX];
};

/* By tests= and skip=. Each of their patterns must match; `error` names one that does not. */
bool plan_select(struct plan *plan, const struct test_case *cases, size_t case_count,
                 const struct options *given, struct text *error);

/* Forgets the tests ahead of the one that resets the machine. False if there is no such test. */
bool plan_resume(struct plan *plan, enum standing so_far);

/* Whether a planned test matches one of these globs, which are apart by commas. */
bool plan_includes(const struct plan *plan, const char *patterns);
const struct planned_test *plan_find(const struct plan *plan, const char *name);
size_t plan_count_verdicts(const struct plan *plan, enum verdict verdict);

/* Of the tests that have a verdict. */
enum standing plan_standing(const struct plan *plan);
enum exit_status plan_exit_status(const struct plan *plan);
