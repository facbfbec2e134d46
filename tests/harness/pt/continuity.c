#include "tests/harness/pt/continuity.h"

/* No packet's payload is this long, so such a run of marks cannot be trace. */
enum { UNWRITTEN_RUN = 16 };

/* A flush may fill up the cache line in which the trace ends. */
enum { FLUSH_SLACK = 64 };

/* The start of the first run of marks in [0, end), or `end`. */
static size_t first_unwritten(const uint8_t *ring, size_t end)
{
    for (size_t at = 0, run = 0; at < end; at++) {
        run = ring[at] == CONTINUITY_MARK ? run + 1 : 0;
        if (run == UNWRITTEN_RUN)
            return at + 1 - run;
    }
    return end;
}

static size_t first_change(const uint8_t *before, const uint8_t *after, size_t from, size_t end)
{
    while (from < end && before[from] == after[from])
        from++;
    return from;
}

struct continuity continuity_judge(const uint8_t *before, const uint8_t *after, size_t size,
                                   size_t written)
{
    const size_t marked = CONTINUITY_MARKED_BYTES;
    size_t unwritten = first_unwritten(after, marked);
    size_t overwritten = first_change(before, after, marked, size);

    if (unwritten == marked)
        return (struct continuity){CONTINUITY_LAPPED, 0};
    if (overwritten < size)
        return (struct continuity){CONTINUITY_OVERWROTE, overwritten};
    if (after[0] == CONTINUITY_MARK)
        return (struct continuity){CONTINUITY_GAP, 0};
    /* The last packet's payload may itself end in bytes that equal the mark. */
    if (unwritten + UNWRITTEN_RUN / 2 < written)
        return (struct continuity){CONTINUITY_GAP, unwritten};

    size_t beyond = first_change(before, after, written ? written + FLUSH_SLACK : 0, size);

    if (beyond < size)
        return (struct continuity){CONTINUITY_OVERSHOT, beyond};
    return (struct continuity){CONTINUES, 0};
}
