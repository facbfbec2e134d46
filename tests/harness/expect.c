#include "tests/harness/expect.h"

#include "kernel/lib/slice.h"

/* For the body of an expect_*(), whose last named parameter is `what`. */
#define FAIL_UNLESS(held, format, ...)                          \
    do {                                                        \
        if (held)                                               \
            return true;                                        \
                                                                \
        struct text subject = TEXT(TEST_TEXT_MAX);              \
                                                                \
        text_add_caller_args(&subject, what);                   \
        test_fail(t, "%s: " format, subject.data, __VA_ARGS__); \
        return false;                                           \
    } while (0)

bool expect_eq(struct test *t, uint64_t seen, uint64_t expected, const char *what, ...)
{
    FAIL_UNLESS(seen == expected, "expected %lu, saw %lu", expected, seen);
}

bool expect_hex(struct test *t, uint64_t seen, uint64_t expected, const char *what, ...)
{
    FAIL_UNLESS(seen == expected, "expected %#lx, saw %#lx", expected, seen);
}

bool expect_range(struct test *t, uint64_t seen, uint64_t least, uint64_t most, const char *what,
                  ...)
{
    if (most == UINT64_MAX)
        FAIL_UNLESS(seen >= least, "expected at least %lu, saw %lu", least, seen);
    FAIL_UNLESS(seen >= least && seen <= most, "expected %lu to %lu, saw %lu", least, most, seen);
}

bool expect_text(struct test *t, const char *seen, const char *expected, const char *what, ...)
{
    FAIL_UNLESS(slice_equals(slice_of(seen), slice_of(expected)), "expected \"%s\", saw \"%s\"",
                expected, seen);
}
