// Built with: $(OPTION_SOURCES)
/* The option table: defaults, limits and the messages for bad values. */
#include <string.h>

#include "kernel/options/options.h"
#include "tests/host/unit/unit.h"

static void set(struct options *into, const char *name, const char *value)
{
    assert_true(options_set(into, slice_of(name), slice_of(value), &(struct text){0}));
}

static void assert_refused(const char *name, const char *value, const char *message)
{
    struct options defaults, parsed;
    struct text error = TEXT(OPTION_ERROR_MAX);

    options_set_defaults(&defaults);
    options_set_defaults(&parsed);
    assert_false(options_set(&parsed, slice_of(name), slice_of(value), &error));
    assert_non_null(strstr(error.data, message));
    assert_int_equal(parsed.cycles, defaults.cycles);
    assert_int_equal(parsed.without, defaults.without);
}

UNIT_TEST(defaults_suit_a_real_machine)
{
    options_set_defaults(&options);
    assert_int_equal(options.sleep, 15);
    assert_int_equal(options.cycles, 1);
    assert_int_equal(options.scan, SCAN_AUTO);
    assert_int_equal(options.without, 0);
    assert_string_equal(options.tests, "");
}

UNIT_TEST(values_reach_their_fields)
{
    struct text changed = TEXT(256);

    options_set_defaults(&options);
    set(&options, "cycles", "1000000");
    set(&options, "scan", "all");
    set(&options, "without", "invalidate,syscore");
    assert_int_equal(options.scan, SCAN_ALL);
    assert_false(safeguard_on(SAFEGUARD_SYSCORE));
    assert_false(safeguard_on(SAFEGUARD_INVALIDATE));
    assert_true(safeguard_on(SAFEGUARD_RECONFIGURE));
    options_format_changed(&options, &changed);
    assert_string_equal(changed.data, "cycles=1000000 scan=all without=syscore,invalidate");
}

UNIT_TEST(bad_values_are_named_and_change_nothing)
{
    assert_refused("cycle", "1", "unknown option \"cycle\"");
    assert_refused("cycles", "0", "cycles=0: must be a number from 1 to 1000000");
    assert_refused("cycles", "1000001", "cycles=1000001: must be");
    assert_refused("cycles", "", "needs a value");
    assert_refused("scan", "al", "scan=al: must be one of low, all");
    assert_refused("without", "syscore,typo", "without=syscore,typo: must be any of syscore,");
    assert_refused("without", "syscore,", "must be any of");
}
