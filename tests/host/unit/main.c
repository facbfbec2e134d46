#include <stdlib.h>

#include "tests/host/unit/unit.h"

#pragma weak unit_before_all
#pragma weak unit_before_each

static struct CMUnitTest tests[256];
static size_t count;

void unit_add(struct CMUnitTest test)
{
    if (count == ARRAY_SIZE(tests))
        abort();
    test.setup_func = unit_before_each;
    tests[count++] = test;
}

int main(void)
{
    if (unit_before_all)
        unit_before_all();
    return !count || _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
}
