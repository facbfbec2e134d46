// Built with: tests/harness/pt/packet*.c -O2
/* Telling a stray trace from other damage. test_pt_real_traces.c has the traces of real CPUs. */
#include <string.h>

#include "tests/harness/pt/packet_shape.h"
#include "tests/host/unit/unit.h"

#define LIKENESS(array) likeness_to_trace((const uint8_t *)(array), sizeof(array))

UNIT_TEST(packets_look_like_trace_wherever_they_are_cut)
{
    static const uint8_t packets[] = {0x02, 0x82, 0x02, 0x82, 0x19, 0x21, 0xd4, 0xe4, 0x67, 0x03,
                                      0x00, 0x00, 0x02, 0x03, 0x18, 0x00, 0x02, 0x23, 0x99, 0x01,
                                      0x71, 0xc2, 0x53, 0x07, 0x83, 0xff, 0xff, 0x2d, 0x13, 0x61,
                                      0x2d, 0xbb, 0xaf, 0x06, 0x59, 0x21, 0x18, 0x5d, 0x8b, 0xc3,
                                      0x5f, 0x96, 0x01, 0x2d, 0x4f, 0xe3};

    for (size_t start = 0; start + 28 <= sizeof(packets); start++)
        assert_true(likeness_to_trace(packets + start, 28) >= LIKE_TRACE);
    assert_int_equal(LIKENESS(packets), SURELY_TRACE);
}

UNIT_TEST(a_psb_gives_a_trace_away_among_other_bytes)
{
    uint64_t seed = 7, words[64];

    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        words[i] = random_next(&seed);
    assert_int_equal(LIKENESS(words), UNLIKE_TRACE);
    words[40] = words[41] = 0x8202820282028202;
    assert_int_equal(LIKENESS(words), SURELY_TRACE);
}

UNIT_TEST(a_short_loop_and_a_filtered_trace_look_like_trace)
{
    static const uint8_t loops[] = {0xfe, 0x80, 0xd4, 0xb6, 0xda, 0xec, 0x92, 0xa4, 0xc8};
    /* TNT, TIP.PGD and TIP.PGE, with the padding of a CPU that leaves a filter range. */
    static const uint8_t filtered[] = {0x0c, 0, 0, 0, 0, 0, 0, 0x61, 0x30, 0x12, 0x9a, 0xe3, 0xff,
                                       0x7f, 0, 0, 0, 0, 0, 0, 0,    0,    0,    0x71, 0x44, 0x17};
    uint8_t fill[32];

    for (size_t i = 0; i < sizeof(loops); i++) {
        memset(fill, loops[i], sizeof(fill));
        assert_true(LIKENESS(fill) >= LIKE_TRACE);
    }
    assert_true(LIKENESS(filtered) >= LIKE_TRACE);
}

UNIT_TEST(what_firmware_writes_does_not)
{
    static const char text[] = "written by a device that firmware left running";
    static const uint16_t wide_text[] = u"Boot0001 and other names of variables";
    static const uint8_t fills[] = {0x00, 0x55, 0x5a, 0xa5, 0xaa, 0xaf, 0xcc, 0xff};
    uint64_t pointers[64], page_table[64];
    uint32_t counters[128];
    uint8_t fill[256];

    for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
        pointers[i] = 0x7ee8a018 + 0x80 * i;
        page_table[i] = (0xfec00000 + PAGE_SIZE * i) | 0x63;
        counters[2 * i] = counters[2 * i + 1] = 2 * i;
    }
    assert_int_equal(LIKENESS(text), UNLIKE_TRACE);
    assert_int_equal(LIKENESS(wide_text), UNLIKE_TRACE);
    assert_int_equal(LIKENESS(pointers), UNLIKE_TRACE);
    assert_int_equal(LIKENESS(page_table), UNLIKE_TRACE);
    assert_int_equal(LIKENESS(counters), UNLIKE_TRACE);
    for (size_t i = 0; i < sizeof(fills); i++) {
        memset(fill, fills[i], sizeof(fill));
        assert_int_equal(LIKENESS(fill), UNLIKE_TRACE);
    }
}

/* Half are of 32 bytes, where chance matches are likeliest, and half of 8 to 64. */
UNIT_TEST(a_million_random_windows_do_not)
{
    uint64_t seed = 8, words[8];

    for (int i = 0; i < 1000000; i++) {
        size_t count = i % 2 ? 4 : 1 + random_below(&seed, ARRAY_SIZE(words));

        for (size_t word = 0; word < count; word++)
            words[word] = random_next(&seed);
        if (likeness_to_trace((const uint8_t *)words, count * sizeof(*words)) != UNLIKE_TRACE)
            fail_msg("window %d is like trace", i);
    }
}
