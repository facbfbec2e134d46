/* Judges of the timing packets. The readings of the TSC enclose the trace, however loosely. */
#include "tests/pt/judge.h"

#define TSC_BITS (BIT(56) - 1)

/* No core runs this many times faster than its TSC. */
enum { MOST_CYCLES_A_TICK = 16, CTC_BITS = 16 };

enum verdict judge_sent_at_each_enable(const struct capture *capture, enum packet_kind kind)
{
    struct reader reader = capture_reader(capture);
    struct packet packet;

    if (!packet_next(&reader, BIT(kind) | BIT(PACKET_PGD), &packet) || packet.kind != kind)
        return because(capture, VERDICT_FAIL, "no %s follows the enable", packet_name(kind));
    if (!packet_next_event(&reader, BIT(PACKET_PGD), &packet) ||
        !packet_next(&reader, BIT(kind), &packet))
        return because(capture, capture_overflowed(capture) ? VERDICT_ERROR : VERDICT_FAIL,
                       "no %s follows the second enable", packet_name(kind));
    return VERDICT_PASS;
}

enum verdict judge_tsc(const struct capture *capture, uint64_t slack)
{
    uint64_t earliest = capture->tsc_before - slack, span = capture->tsc_after + slack - earliest;
    struct reader reader = capture_reader(capture);

    for (struct packet packet; packet_next(&reader, BIT(PACKET_TSC), &packet);)
        if (((packet.value - earliest) & TSC_BITS) > span)
            return because(capture, VERDICT_FAIL,
                           "the TSC packet at byte %zu says %#lx; RDTSC gave %#lx before the trace "
                           "and %#lx after it",
                           packet.offset, packet.value, capture->tsc_before, capture->tsc_after);
    return VERDICT_PASS;
}

enum verdict judge_cbr(const struct capture *capture)
{
    struct reader reader = capture_reader(capture);

    for (struct packet packet; packet_next(&reader, BIT(PACKET_CBR), &packet);)
        if (!packet.value)
            return because(capture, VERDICT_FAIL, "the CBR at byte %zu has a ratio of 0",
                           packet.offset);
    return VERDICT_PASS;
}

/* A CPU may drop MTCs, so a value can be any number of periods on from the last. */
enum verdict judge_mtc(const struct capture *capture, uint64_t periods, size_t least)
{
    struct reader reader = capture_reader(capture);
    uint64_t advance = 0, last = 0;
    size_t count = 0;

    for (struct packet packet; packet_next(&reader, BIT(PACKET_MTC), &packet); count++) {
        if (count)
            advance += (uint8_t)(packet.value - last - 1) + 1;
        last = packet.value;
    }
    if (count < least)
        return because(capture, VERDICT_FAIL, "%zu MTC packets, where at least %zu are due", count,
                       least);
    if (advance > periods)
        return because(capture, VERDICT_FAIL, "the MTCs count %lu periods in the time of %lu",
                       advance, periods);
    return VERDICT_PASS;
}

enum verdict judge_tma(const struct capture *capture, uint64_t periods, unsigned frequency)
{
    uint64_t shared = MIN(BIT(CTC_BITS - frequency) - 1, UINT8_MAX); /* bits that both give */
    struct reader reader = capture_reader(capture);
    uint64_t ctc = ANY_VALUE;
    size_t compared = 0;

    for (struct packet packet; packet_next(&reader, BIT(PACKET_TSC) | BIT(PACKET_MTC), &packet);) {
        size_t offset = packet.offset;

        if (packet.kind == PACKET_TSC) {
            bool found = packet_next(&reader, ~(BIT(PACKET_MTC) | BIT(PACKET_CYC)), &packet);

            if (!found && capture->cut_short)
                break;
            if (!found || !(BIT(packet.kind) & (BIT(PACKET_TMA) | BIT(PACKET_OVF))))
                return because(capture, VERDICT_FAIL, "no TMA follows the TSC at byte %zu", offset);
            ctc = packet.kind == PACKET_TMA ? packet.value : ANY_VALUE;
        } else if (ctc != ANY_VALUE) {
            /* An MTC may be sent just after a TMA that was made a moment later. */
            if (((packet.value + 1 - (ctc >> frequency)) & shared) > periods + 1)
                return because(
                    capture, VERDICT_FAIL,
                    "the MTC at byte %zu says %#lx, within %lu periods of a TMA with %#lx", offset,
                    packet.value, periods, ctc);
            compared++;
        }
    }
    if (!compared)
        return because(capture, VERDICT_FAIL, "no MTC follows a TSC and its TMA");
    if (periods > shared / 2)
        return because(capture, VERDICT_ERROR, "the trace lasted %lu periods, too long to compare",
                       periods);
    return VERDICT_PASS;
}

/* Some CYCs ignore the threshold: those at an enable, round a PSB, and after the clock stopped. */
enum verdict judge_cyc(const struct capture *capture, size_t least, uint64_t threshold)
{
    enum { EXEMPT = 8 };
    uint64_t ticks = capture->tsc_after - capture->tsc_before, cycles = 0;
    struct reader reader = capture_reader(capture);
    size_t count = 0, early = 0;
    uint64_t first = 0; /* which may count from before the trace */

    for (struct packet packet; packet_next(&reader, BIT(PACKET_CYC), &packet); count++) {
        first = count ? first : packet.value;
        cycles += packet.value;
        early += packet.value < threshold && !packet.in_psb;
    }
    if (count < least)
        return because(capture, VERDICT_FAIL, "%zu CYC packets, where at least %zu are due", count,
                       least);
    if (early > EXEMPT + count / 4)
        return because(capture, VERDICT_FAIL, "%zu of %zu CYCs are below the threshold of %lu",
                       early, count, threshold);
    if (cycles < least || (cycles - first) / MOST_CYCLES_A_TICK > ticks)
        return because(capture, VERDICT_FAIL, "%zu CYCs add up to %lu cycles, in %lu TSC ticks",
                       count, cycles, ticks);
    return VERDICT_PASS;
}
