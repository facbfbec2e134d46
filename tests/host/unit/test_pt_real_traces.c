// Built with: tests/harness/pt/packet*.c tests/pt/judge_*.c kernel/lib/text.c
/* The judges and the stray-write checker, on every trace of a real CPU in ../shared/silicon. */
#include <glob.h>
#include <stdio.h>

#include "tests/harness/pt/packet_shape.h"
#include "tests/host/unit/unit.h"
#include "tests/pt/judge.h"

#define TRACES "../shared/silicon/*.pt"

enum { WINDOW = 32, LONG_WINDOW = 256, MTCS_COMPARED = 32 };

static const char *path;

#define ACCEPTS(judged)                                              \
    do {                                                             \
        if ((judged) != VERDICT_PASS)                                \
            fail_msg("%s: %s: %s", path, #judged, trace->why->data); \
    } while (0)

/* Each is given from its first PSB on, since some are the remains of a ring. */
static void for_each_trace(void (*check)(const struct capture *trace))
{
    static uint8_t bytes[16 * MIB];
    glob_t found;

    if (glob(TRACES, 0, NULL, &found) != 0) {
        print_message("skipped: there are no real traces at " TRACES "\n");
        skip();
    }
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(path = found.gl_pathv[i], "rb");

        assert_non_null(file);

        struct reader reader = {.bytes = bytes, .size = fread(bytes, 1, sizeof(bytes), file)};
        struct text why = TEXT(TEST_TEXT_MAX);

        fclose(file);
        packet_find_psb(&reader);
        assert_true(reader.at < reader.size);
        check(&(struct capture){.bytes = bytes + reader.at,
                                .size = reader.size - reader.at,
                                .tsc_after = BIT(56) - 1,
                                .why = &why});
    }
    globfree(&found);
}

static size_t count(const struct capture *trace, enum packet_kind kind)
{
    struct reader reader = capture_reader(trace);
    size_t found = 0;

    while (packet_next(&reader, BIT(kind), &(struct packet){0}))
        found++;
    return found;
}

/* By a write to CTL, and for longer than an SMI would have. */
static bool was_paused(const struct capture *trace)
{
    struct reader reader = capture_reader(trace);
    struct packet packet;
    uint64_t latest = 0; /* the kinds of the last three, a byte each */

    while (packet_next_event(&reader, IP_PACKETS, &packet))
        if (((latest = latest << 8 | packet.kind) & 0xffffff) ==
            (PACKET_FUP << 16 | PACKET_PGD << 8 | PACKET_PGE))
            return true;
    return false;
}

/* The suite traces only 64-bit code, and demands that the trace says so. */
static bool starts_in_32_bit_code(const struct capture *trace)
{
    struct reader reader = capture_reader(trace);
    struct packet mode;

    return packet_next(&reader, BIT(PACKET_MODE_EXEC), &mode) && (mode.value & 3) == 2;
}

static void judge_form(const struct capture *trace)
{
    ACCEPTS(judge_stream(trace));
    ACCEPTS(judge_cbr(trace));
    ACCEPTS(judge_tsc(trace, 0));
    ACCEPTS(judge_cyc(trace, count(trace, PACKET_CYC), 0));
    if (count(trace, PACKET_PGE) && !starts_in_32_bit_code(trace))
        ACCEPTS(judge_mode(trace));
    if (was_paused(trace))
        ACCEPTS(judge_sent_at_each_enable(trace, PACKET_CBR));
}

UNIT_TEST(real_traces_are_well_formed)
{
    for_each_trace(judge_form);
}

/* No trace says what its MTCFreq was, so one of them must fit. */
static bool fits_some_frequency(const struct capture *piece)
{
    for (unsigned frequency = 0; frequency <= 9; frequency++)
        if (judge_tma(piece, MTCS_COMPARED + 1, frequency) == VERDICT_PASS)
            return true;
    return false;
}

/* From each TSC to a few MTCs later: over the whole trace, their 8 bits would wrap. */
static void judge_time(const struct capture *trace)
{
    struct reader reader = capture_reader(trace);

    if (!count(trace, PACKET_MTC))
        return;
    assert_int_not_equal(judge_tma(trace, UINT8_MAX, 0), VERDICT_FAIL);
    for (struct packet tsc; packet_next(&reader, BIT(PACKET_TSC), &tsc);) {
        struct capture piece = *trace;
        struct reader ahead = reader;
        struct packet packet;
        size_t mtcs = 0, end = 0;

        while (mtcs < MTCS_COMPARED / 2 &&
               packet_next(&ahead, BIT(PACKET_MTC) | BIT(PACKET_TSC), &packet) &&
               packet.kind == PACKET_MTC) {
            mtcs++;
            end = ahead.at;
        }
        if (mtcs < 2)
            continue;
        piece.bytes += tsc.offset;
        piece.size = end - tsc.offset;
        ACCEPTS(judge_mtc(&piece, MTCS_COMPARED, mtcs));
        ACCEPTS(fits_some_frequency(&piece) ? VERDICT_PASS : VERDICT_FAIL);
    }
}

UNIT_TEST(real_mtcs_follow_their_tma)
{
    for_each_trace(judge_time);
}

static size_t percent_known(const struct capture *trace, size_t window)
{
    size_t known = 0, all = 0;

    for (size_t at = 0; at + window <= trace->size; at += 3, all++)
        known += likeness_to_trace(trace->bytes + at, window) != UNLIKE_TRACE;
    return all ? 100 * known / all : 100;
}

/* What is missed is mostly a few TNTs over and over, which a fill or an array can be too. */
static void look_like_trace(const struct capture *trace)
{
    assert_int_equal(likeness_to_trace(trace->bytes, trace->size), SURELY_TRACE);
    assert_in_range(percent_known(trace, WINDOW), 90, 100);
    assert_in_range(percent_known(trace, LONG_WINDOW), 98, 100);
}

UNIT_TEST(real_traces_look_like_trace_wherever_they_are_cut)
{
    for_each_trace(look_like_trace);
}
