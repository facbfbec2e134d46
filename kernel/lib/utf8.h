#pragma once

#include "kernel/lib/slice.h"

/*
 * The bytes of the character at the front of `text`. 0 if it is not well-formed UTF-8, or if it
 * could end a line or change how the rest of one is shown.
 */
size_t utf8_printable_length(struct slice text);
