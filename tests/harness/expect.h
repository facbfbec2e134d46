/*
 * Comparisons for every suite. One that does not hold fails the test with what was looked at, what
 * was expected and what was seen. Each returns whether it held.
 */
#pragma once

#include "tests/harness/test.h"

bool expect_eq(struct test *t, uint64_t seen, uint64_t expected, const char *what, ...)
    PRINTF_LIKE(4);
/* The same in hexadecimal, for addresses and registers. */
bool expect_hex(struct test *t, uint64_t seen, uint64_t expected, const char *what, ...)
    PRINTF_LIKE(4);
/* From `least` to `most`, both included. UINT64_MAX sets no upper limit. */
bool expect_range(struct test *t, uint64_t seen, uint64_t least, uint64_t most, const char *what,
                  ...) PRINTF_LIKE(5);
bool expect_text(struct test *t, const char *seen, const char *expected, const char *what, ...)
    PRINTF_LIKE(4);
