/* A CPU that fails to start, stop or answer makes an ERROR of the current test, or the first. */
#include "kernel/cpu/smp.h"
#include "tests/harness/observer.h"

static void report_failure(struct test *t)
{
    struct text message = TEXT(TEST_TEXT_MAX);

    if (cpu_take_failure(&message))
        test_error(t, "%s", message.data);
}

TEST_OBSERVER(cpu_failures, .after = report_failure);
