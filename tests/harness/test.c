#include "tests/harness/test.h"

#include "kernel/log/log.h"
#include "tests/harness/runner.h"

enum { PLACE_MAX = 96 };

/* Where the test is, such as "round 2: cycle 3: ". */
static const char *place_of(const struct test *t, struct text *place)
{
    if (t->round)
        text_add(place, "round %lu: ", t->round);
    text_add(place, "%s", t->context);
    return place->data;
}

/* The first reason at the worst level goes on the result line; every one is logged. */
static void worsen(struct test *t, enum verdict verdict, const struct text *why)
{
    struct text buffer = TEXT(PLACE_MAX);
    const char *place = place_of(t, &buffer);

    log_note("%s: %s%s", t->definition->name, place, why->data);
    if (verdict > t->verdict) {
        struct text reason = text_in(t->reason, sizeof(t->reason));

        text_add(&reason, "%s%s", place, why->data);
        t->verdict = verdict;
    }
    halt_if_asked(t);
}

#define DEFINE_VERDICT(function, verdict)                  \
    void function(struct test *t, const char *format, ...) \
    {                                                      \
        struct text why = TEXT(TEST_TEXT_MAX);             \
                                                           \
        text_add_caller_args(&why, format);                \
        worsen(t, verdict, &why);                          \
    }

DEFINE_VERDICT(test_fail, VERDICT_FAIL)
DEFINE_VERDICT(test_error, VERDICT_ERROR)
DEFINE_VERDICT(test_skip, VERDICT_SKIP)

void test_pass(struct test *t)
{
    t->verdict = MAX(t->verdict, VERDICT_PASS);
}

void test_context(struct test *t, const char *format, ...)
{
    struct text context = text_in(t->context, sizeof(t->context));

    text_add_caller_args(&context, format);
    text_add(&context, ": ");
}

void test_step(const struct test *t, const char *what)
{
    struct text place = TEXT(PLACE_MAX);

    log_step("%s: %s%s", t->definition->name, place_of(t, &place), what);
}

void test_summary(struct test *t, const char *format, ...)
{
    struct text summary = text_in(t->summary, sizeof(t->summary));

    text_add_caller_args(&summary, format);
}
