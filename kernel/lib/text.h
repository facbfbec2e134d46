/* Building a string in a fixed buffer, printf style. */
#pragma once

#include <stdarg.h>

#include "kernel/lib/base.h"

/* Always NUL-terminated. What does not fit is dropped. */
struct text {
    char *data;
    size_t capacity;
    size_t length;
};

/* An empty text in `buffer`, and one with `capacity` bytes that lasts until the block ends. */
struct text text_in(char *buffer, size_t capacity);
#define TEXT(capacity) text_in((char[capacity]){0}, capacity)

/* Knows the flags -, 0 and #, width, precision, the sizes h, l, ll and z, and c s d i u x X p. */
void text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vadd(struct text *text, const char *format, va_list args);

/* Appends the format and arguments of the calling function, whose last named one is `format`. */
#define text_add_caller_args(text, format)    \
    do {                                      \
        va_list caller_args;                  \
        va_start(caller_args, format);        \
        text_vadd(text, format, caller_args); \
        va_end(caller_args);                  \
    } while (0)
