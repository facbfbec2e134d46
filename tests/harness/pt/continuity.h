/*
 * The third witness: the trace must go on where it stopped, and leave earlier bytes alone.
 *
 * Before the sleep, the stretch ahead of the write position is marked with a byte that starts no
 * packet. Afterwards the marks show where the hardware really wrote, whatever its registers say.
 */
#pragma once

#include "kernel/lib/base.h"

enum { CONTINUITY_MARK = 0xad, CONTINUITY_MARKED_BYTES = 2048 };

struct continuity {
    enum {
        CONTINUES,
        CONTINUITY_LAPPED,    /* no mark is left, so nothing can be told */
        CONTINUITY_OVERWROTE, /* an earlier byte changed at `offset` */
        CONTINUITY_GAP,       /* nothing was written at `offset`, though it should have been */
        CONTINUITY_OVERSHOT,  /* `offset` was written, though it is past the end */
    } outcome;
    size_t offset;
};

/*
 * Both rings are `size` bytes, turned so that the write position at the sleep is offset 0.
 * `written` is how far the registers say that the trace has gone since.
 */
struct continuity continuity_judge(const uint8_t *before, const uint8_t *after, size_t size,
                                   size_t written);
