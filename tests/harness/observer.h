/* Code that runs round every test that is not skipped for a missing need. */
#pragma once

#include "tests/harness/test.h"

/* Both are optional. `after` runs before the result is logged, and may worsen it. */
struct test_observer {
    void (*before)(struct test *t);
    void (*after)(struct test *t);
};

#define TEST_OBSERVER(name, ...) \
    static const struct test_observer name TEST_SECTION(".observers", 8) = {__VA_ARGS__}

extern const struct test_observer observers_start[], observers_end[];

#define for_each_observer(observer)                                                          \
    for (const struct test_observer *observer = observers_start; (observer) < observers_end; \
         (observer)++)
