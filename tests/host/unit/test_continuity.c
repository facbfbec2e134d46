// Built with: tests/harness/pt/continuity.c
/* The judgement of the trace witness, seen to go both ways. */
#include <string.h>

#include "tests/harness/pt/continuity.h"
#include "tests/host/unit/unit.h"

enum { SIZE = 4096, TNT = 0x06 };

static uint8_t before[SIZE], after[SIZE];

static void prepare(void)
{
    memset(before, 0x04, SIZE);
    memset(before, CONTINUITY_MARK, CONTINUITY_MARKED_BYTES);
    memcpy(after, before, SIZE);
}

static void trace(size_t from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        after[(from + i) % SIZE] = TNT;
}

static void assert_judged(size_t written, unsigned outcome, size_t offset)
{
    struct continuity judged = continuity_judge(before, after, SIZE, written);

    assert_int_equal(judged.outcome, outcome);
    assert_int_equal(judged.offset, offset);
    prepare();
}

UNIT_TEST(each_way_of_not_continuing_is_told_apart)
{
    prepare();
    trace(0, 300);
    assert_judged(300, CONTINUES, 0);
    assert_judged(0, CONTINUITY_GAP, 0);
    trace(0, 100); /* the registers moved on, and the bytes went elsewhere */
    assert_judged(300, CONTINUITY_GAP, 100);
    trace(SIZE - 500, 300);
    assert_judged(SIZE - 200, CONTINUITY_OVERWROTE, SIZE - 500);
    trace(0, 300);
    trace(1000, 1);
    assert_judged(300, CONTINUITY_OVERSHOT, 1000);
    trace(0, SIZE + 300);
    assert_judged(300, CONTINUITY_LAPPED, 0);
}

UNIT_TEST(only_the_saved_offset_continues)
{
    for (size_t start = 1; start < SIZE; start++) {
        prepare();
        trace(start, 300);
        assert_int_not_equal(continuity_judge(before, after, SIZE, (start + 300) % SIZE).outcome,
                             CONTINUES);
    }
}
