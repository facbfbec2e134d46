/* Pieces of a string that is not ours to change, and the little parsing that options need. */
#pragma once

#include "kernel/lib/base.h"

struct slice {
    const char *data;
    size_t length;
};

/* The two arguments that "%.*s" takes. */
#define SLICE_ARGS(slice) (int)(slice).length, (slice).data

struct slice slice_of(const char *string);
bool slice_equals(struct slice a, struct slice b);

/* Removes `prefix` from the front, if it is there. */
bool slice_skip(struct slice *slice, const char *prefix);

/* Takes the next item off a list; false at its end. "a," holds "a" and "", and "" holds "". */
bool slice_split(struct slice *list, char separator, struct slice *item);

/* Decimal, or hexadecimal after 0x. False for anything else, and past 64 bits. */
bool slice_to_number(struct slice slice, uint64_t *number);

/* In `pattern`, * stands for any text and ? for any one character. */
bool glob_matches(struct slice pattern, struct slice name);
