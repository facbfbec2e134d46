// Built with: kernel/lib/text.c
#include <stdio.h>

#include "kernel/lib/text.h"
#include "tests/host/unit/unit.h"

#define assert_like_libc(...)                              \
    do {                                                   \
        char expected[128];                                \
        struct text actual = TEXT(128);                    \
                                                           \
        snprintf(expected, sizeof(expected), __VA_ARGS__); \
        text_add(&actual, __VA_ARGS__);                    \
        assert_string_equal(actual.data, expected);        \
    } while (0)

UNIT_TEST(numbers_come_out_as_in_libc)
{
    uint64_t seed = 1;

    for (int i = 0; i < 5000; i++) {
        uint64_t value = random_next(&seed) >> random_below(&seed, 64);
        int width = (int)random_below(&seed, 24), small = (int)value;

        assert_like_libc("%lu %lx %lX %ld %zu", value, value, value, (long)value, (size_t)value);
        assert_like_libc("%*d|%-*d|%0*d", width, small, width, small, width, small);
        assert_like_libc("%8.8X %.2x %#06x %u", small, small & 0xff, small | 1, small);
    }
    assert_like_libc("%ld %.0d|", INT64_MIN, 0);
}

UNIT_TEST(strings_come_out_as_in_libc)
{
    const char unterminated[4] = {'D', 'S', 'D', 'T'};

    assert_like_libc("%4.4s %-6s|%6s|%.*s|%c%%", unterminated, "a", "b", 2, "cde", 'f');
}

UNIT_TEST(zero_keeps_its_hex_prefix)
{
    struct text text = TEXT(16);

    text_add(&text, "%#x", 0);
    assert_string_equal(text.data, "0x0");
}

UNIT_TEST(what_does_not_fit_is_dropped)
{
    struct text text = TEXT(6);

    text_add(&text, "%s", "abc");
    text_add(&text, "%020d", 7);
    assert_string_equal(text.data, "abc00");
    assert_int_equal(text.length, 5);
}
