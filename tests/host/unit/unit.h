/* cmocka, with the headers that it needs first, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernel/lib/random.h"

/* main.c runs every test of the program. A test that is written cannot be left out. */
#define UNIT_TEST(name)                                       \
    static void name(void **state);                           \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        unit_add((struct CMUnitTest)cmocka_unit_test(name));  \
    }                                                         \
    static void name(void **state __attribute__((unused)))

void unit_add(struct CMUnitTest test);

/* A program may define these. */
void unit_before_all(void);
int unit_before_each(void **state);
