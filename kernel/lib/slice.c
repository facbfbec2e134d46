#include "kernel/lib/slice.h"

#include "kernel/lib/string.h"

struct slice slice_of(const char *string)
{
    return (struct slice){string, strlen(string)};
}

bool slice_equals(struct slice a, struct slice b)
{
    return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

bool slice_skip(struct slice *slice, const char *prefix)
{
    size_t length = strlen(prefix);

    if (slice->length < length || memcmp(slice->data, prefix, length) != 0)
        return false;
    slice->data += length;
    slice->length -= length;
    return true;
}

bool slice_split(struct slice *list, char separator, struct slice *item)
{
    size_t length = 0;

    if (!list->data)
        return false;
    while (length < list->length && list->data[length] != separator)
        length++;
    *item = (struct slice){list->data, length};
    if (length == list->length)
        *list = (struct slice){NULL, 0};
    else
        *list = (struct slice){list->data + length + 1, list->length - length - 1};
    return true;
}

bool slice_to_number(struct slice slice, uint64_t *number)
{
    uint64_t base = slice_skip(&slice, "0x") ? 16 : 10, value = 0;

    for (size_t i = 0; i < slice.length; i++) {
        int c = tolower((uint8_t)slice.data[i]);
        uint64_t digit = isdigit(c) ? c - '0' : c - 'a' + 10;

        if (!isxdigit(c) || digit >= base || __builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *number = value;
    return slice.length > 0;
}

bool glob_matches(struct slice pattern, struct slice name)
{
    /* On a mismatch only the latest star needs to swallow more, so this is never exponential. */
    size_t p = 0, n = 0, after_star = 0, swallowed = 0;

    while (n < name.length) {
        if (p < pattern.length && pattern.data[p] == '*') {
            after_star = ++p;
            swallowed = n;
        } else if (p < pattern.length &&
                   (pattern.data[p] == '?' || pattern.data[p] == name.data[n])) {
            p++;
            n++;
        } else if (after_star) {
            p = after_star;
            n = ++swallowed;
        } else {
            return false;
        }
    }
    while (p < pattern.length && pattern.data[p] == '*')
        p++;
    return p == pattern.length;
}
