#pragma once

#include "kernel/lib/base.h"

/*
 * Random bytes are like trace less than once in a million tries; other data can be more often. To
 * be like trace takes about 24 bytes of it, and to be sure a PSB or twice as many.
 */
enum likeness { UNLIKE_TRACE, LIKE_TRACE, SURELY_TRACE };

/* Whether these bytes read as a piece of a PT packet stream, cut anywhere at both ends. */
enum likeness likeness_to_trace(const uint8_t *bytes, size_t size);
