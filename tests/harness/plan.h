/* Which tests run, and what their verdicts add up to. Needs no hardware. */
#pragma once

#include "kernel/power/shutdown.h"
#include "tests/harness/test.h"

enum { PLAN_MAX = 512 };

struct planned_test {
    const struct test_case *definition;
    bool asked_for; /* and not just added as another's control */
    enum verdict verdict;
};

struct plan {
    size_t count;
    struct planned_test tests[PLAN_MAX];
};

/* `patterns` is the value of tests=. Each of them must match; `error` names one that does not. */
bool plan_select(struct plan *plan, const struct test_case *cases, size_t case_count,
                 const char *patterns, struct text *error);

const struct planned_test *plan_find(const struct plan *plan, const char *name);
size_t plan_count_verdicts(const struct plan *plan, enum verdict verdict);
enum exit_status plan_exit_status(const struct plan *plan);
