// Built with: kernel/lib/slice.c
#include <fnmatch.h>
#include <string.h>

#include "kernel/lib/slice.h"
#include "tests/host/unit/unit.h"

static void random_string(uint64_t *seed, const char *alphabet, char *string, size_t capacity)
{
    size_t length = random_below(seed, capacity);

    for (size_t i = 0; i < length; i++)
        string[i] = alphabet[random_below(seed, strlen(alphabet))];
    string[length] = '\0';
}

UNIT_TEST(globs_match_as_in_libc)
{
    uint64_t seed = 2;
    int matches = 0;

    for (int i = 0; i < 100000; i++) {
        char pattern[7], name[8];

        random_string(&seed, "ab.*?", pattern, sizeof(pattern));
        random_string(&seed, "ab.", name, sizeof(name));

        bool matched = glob_matches(slice_of(pattern), slice_of(name));

        assert_int_equal(matched, fnmatch(pattern, name, 0) == 0);
        matches += matched;
    }
    assert_in_range(matches, 1000, 99000);
}

UNIT_TEST(numbers_are_whole_and_fit)
{
    static const char *const bad[] = {"",
                                      "0x",
                                      "-1",
                                      "1.5",
                                      "1e3",
                                      "12a",
                                      "0xg",
                                      "1 ",
                                      "+1",
                                      "18446744073709551616",
                                      "0x10000000000000000"};
    uint64_t number;

    assert_true(slice_to_number(slice_of("18446744073709551615"), &number));
    assert_true(number == UINT64_MAX);
    assert_true(slice_to_number(slice_of("0x3F8"), &number));
    assert_int_equal(number, 0x3f8);
    assert_true(slice_to_number(slice_of("010"), &number));
    assert_int_equal(number, 10);
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
        assert_false(slice_to_number(slice_of(bad[i]), &number));
}

UNIT_TEST(a_list_keeps_its_empty_items)
{
    static const char *const expected[] = {"a", "", "bc", ""};
    struct slice list = slice_of("a,,bc,"), item;

    for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
        assert_true(slice_split(&list, ',', &item));
        assert_true(slice_equals(item, slice_of(expected[i])));
    }
    assert_false(slice_split(&list, ',', &item));
}
