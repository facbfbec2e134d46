// Built with: tests/harness/pt/continuity.c tests/harness/pt/packet_shape.c
/* The judgements of the trace and memory witnesses, each seen to go both ways. */
#include <string.h>

#include "tests/harness/pt/continuity.h"
#include "tests/harness/pt/packet_shape.h"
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

UNIT_TEST(packets_look_like_trace_wherever_they_are_cut)
{
    static const uint8_t packets[] = {0x02, 0x82, 0x02, 0x82, 0x19, 0x21, 0xd4, 0xe4, 0x67, 0x03,
                                      0x00, 0x00, 0x02, 0x03, 0x18, 0x00, 0x02, 0x23, 0x99, 0x01,
                                      0x71, 0xc2, 0x53, 0x07, 0x83, 0xff, 0xff, 0x2d, 0x13, 0x61,
                                      0x2d, 0xbb, 0xaf, 0x06, 0x59, 0x21, 0x18, 0x5d, 0x8b, 0xc3,
                                      0x5f, 0x96, 0x01, 0x2d, 0x4f, 0xe3};

    for (size_t start = 0; start + 20 <= sizeof(packets); start++)
        assert_true(likeness_to_trace(packets + start, 20) >= LIKE_TRACE);
    assert_int_equal(likeness_to_trace(packets, sizeof(packets)), SURELY_TRACE);
}

UNIT_TEST(other_damage_does_not)
{
    static const uint8_t zeros[64];
    static const char text[] = "written by a device that firmware left running";
    uint64_t seed = 8, noise[8];
    int mistaken = 0;

    assert_int_equal(likeness_to_trace(zeros, sizeof(zeros)), UNLIKE_TRACE);
    assert_int_equal(likeness_to_trace((const uint8_t *)text, sizeof(text)), UNLIKE_TRACE);
    assert_int_equal(likeness_to_trace((const uint8_t[]){0x2d, 0x13, 0x61, 0x06}, 4), UNLIKE_TRACE);
    for (int i = 0; i < 1000; i++) {
        for (size_t word = 0; word < ARRAY_SIZE(noise); word++)
            noise[word] = random_next(&seed);
        mistaken += likeness_to_trace((const uint8_t *)noise, sizeof(noise)) != UNLIKE_TRACE;
    }
    assert_int_equal(mistaken, 0);
}

/* Such as a counter and a pointer that firmware keeps in a page. */
UNIT_TEST(a_few_words_are_seldom_like_trace_and_never_surely_so)
{
    enum { TRIALS = 20000 };
    uint64_t seed = 9;
    unsigned counts[SURELY_TRACE + 1] = {0};

    for (int i = 0; i < TRIALS; i++) {
        uint64_t words[8] = {random_next(&seed)};
        size_t count = 1 + random_below(&seed, ARRAY_SIZE(words));

        words[count - 1] = random_next(&seed);
        counts[likeness_to_trace((const uint8_t *)words, count * sizeof(*words))]++;
    }
    assert_in_range(counts[LIKE_TRACE], 0, TRIALS / 100);
    assert_int_equal(counts[SURELY_TRACE], 0);
}
