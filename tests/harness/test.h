/* Declaring a test, and giving its verdict. docs/contributing/writing-a-test.md has an example. */
#pragma once

#include "kernel/lib/text.h"

/* A verdict can only worsen. A test that returns without one is an ERROR. */
enum verdict { VERDICT_NONE, VERDICT_PASS, VERDICT_SKIP, VERDICT_ERROR, VERDICT_FAIL };

/* Prerequisites. The runner checks them, and words the SKIP. */
enum need {
    NEED_SLEEP = 1 << 0, /* in the state that state= chose */
    NEED_PT = 1 << 1,
    NEED_SINGLE_RANGE = 1 << 2,
    NEED_TOPA = 1 << 3,
    NEED_COUNTER = 1 << 4,
};

enum selection {
    SELECT_BY_GLOB,    /* whenever a pattern in tests= matches */
    SELECT_BY_DEFAULT, /* also with no tests=: part of the main job */
    SELECT_BY_SUITE,   /* only by a pattern that spells out its suite */
    SELECT_BY_NAME,    /* only by its whole name */
};

struct test;

struct test_case {
    const char *name;
    void (*run)(struct test *t);
    unsigned needs;
    enum selection selection;
    /* An earlier test that shows this one able to fail. It is selected too, and must pass. */
    const char *control;
    /* It resets the machine. If its kernel is lost in that, the next one starts with this test. */
    bool resets;
    bool once; /* it leaves the machine unable to run it again, whatever loop= says */
    /* For the estimate of the run's length. */
    enum { SLEEPS_NEVER, SLEEPS_ONCE, SLEEPS_EACH_CYCLE, SLEEPS_IN_A_SOAK } sleeps;
    unsigned sleeps_per_cycle; /* 0 means 1 */
};

/* Tests run by `order`, of three digits, and then as they stand in their file. */
#define TEST(function, order, test_name, description, ...)                                \
    static const char function##_catalog[sizeof(test_name description) + 1] TEST_SECTION( \
        ".catalog." #order, 1) = test_name "\t" description "\n";                         \
    static const struct test_case function##_case TEST_SECTION(".tests." #order, 8) = {   \
        .name = test_name, .run = function, __VA_ARGS__}

#ifdef __clang__ /* for clang-tidy, which does not know no_reorder */
#define TEST_SECTION(name, alignment) __attribute__((used, section(name), aligned(alignment)))
#else
#define TEST_SECTION(name, alignment) \
    __attribute__((used, section(name), aligned(alignment), no_reorder))
#endif

enum { TEST_TEXT_MAX = 512 };

struct test {
    const struct test_case *definition;
    enum verdict verdict;
    bool traced_across_sleep; /* the fixed driver's trace went on after S3 or S4, or failed */
    uint64_t random;          /* for random_next(): from the run's seed and the test's name */
    uint64_t round;           /* under loop=, counted from 1; otherwise 0 */
    char context[64], reason[TEST_TEXT_MAX], summary[TEST_TEXT_MAX];
};

/* The check ran, and held. */
void test_pass(struct test *t);
/* The CPU or the driver did wrong. Say what, where, what was expected and what was seen. */
void test_fail(struct test *t, const char *format, ...) PRINTF_LIKE(2);
/* The test could not judge. */
void test_error(struct test *t, const char *format, ...) PRINTF_LIKE(2);
/* A named prerequisite is absent. */
void test_skip(struct test *t, const char *format, ...) PRINTF_LIKE(2);

/* Whether there is no verdict yet but PASS. */
static inline bool test_ok(const struct test *t)
{
    return t->verdict <= VERDICT_PASS;
}

/* Goes in front of later reasons and steps, such as "cycle 3". */
void test_context(struct test *t, const char *format, ...) PRINTF_LIKE(2);
void test_step(const struct test *t, const char *what);

/* One sentence for a newcomer, printed only if the test's last word is PASS. */
void test_summary(struct test *t, const char *format, ...) PRINTF_LIKE(2);
