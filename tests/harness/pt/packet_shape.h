#pragma once

#include "kernel/lib/base.h"

/* A few bytes of anything can be like trace by chance; to be sure takes a longer stretch. */
enum likeness { UNLIKE_TRACE, LIKE_TRACE, SURELY_TRACE };

/* Whether these bytes read as a piece of a PT packet stream, cut anywhere at both ends. */
enum likeness likeness_to_trace(const uint8_t *bytes, size_t size);
