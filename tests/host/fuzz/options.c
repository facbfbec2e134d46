// Built with: $(OPTION_SOURCES)
/* Any bytes, as ptwake.cfg and as a command line. */
#include <stdlib.h>
#include <string.h>

#include "kernel/options/console_spec.h"
#include "kernel/options/syntax.h"
#include "tests/host/fuzz/fuzz.h"

typedef bool parser(struct options *into, struct slice text, struct text *error);

static bool parse(parser *function, struct slice text, struct options *into)
{
    struct text error = TEXT(OPTION_ERROR_MAX);

    options_set_defaults(into);

    bool good = function(into, text, &error);

    assert(good == !error.length);
    return good;
}

/* The log's "# options:" line must replay the run. */
static void check_round_trip(const struct options *parsed)
{
    struct text words = TEXT(8192);
    struct options again;
    size_t length = strlen(parsed->tests);

    /* The first is refused later, as it matches no test. The second is GRUB's escape. */
    if ((length && parsed->tests[length - 1] == ',') || strstr(parsed->label, "\\'"))
        return;
    options_format_changed(parsed, &words);
    assert(parse(options_parse_words, slice_of(words.data), &again));
    assert(memcmp((const char *)parsed, (const char *)&again, sizeof(again)) == 0);
    assert(console_spec_of(parsed->console).place_count <= SERIAL_PLACES_MAX);
}

static void check_as_notepad_saves_it(struct slice file, const struct options *expected)
{
    static const uint8_t bom[] = {0xef, 0xbb, 0xbf};
    size_t length = sizeof(bom);
    char *saved = memcpy(malloc(2 * file.length + length), bom, length);
    struct options parsed;

    for (size_t i = 0; i < file.length; i++) {
        if (file.data[i] == '\n')
            saved[length++] = '\r';
        saved[length++] = file.data[i];
    }
    assert(parse(options_parse_file, (struct slice){saved, length}, &parsed));
    assert(memcmp((const char *)expected, (const char *)&parsed, sizeof(parsed)) == 0);
    free(saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice text = {(const char *)data, size};
    struct options parsed;

    if (parse(options_parse_words, text, &parsed))
        check_round_trip(&parsed);
    if (parse(options_parse_file, text, &parsed)) {
        check_round_trip(&parsed);
        slice_skip(&text, "\xef\xbb\xbf");
        check_as_notepad_saves_it(text, &parsed);
    }
    return 0;
}
