/* Judges of the stream's form, and of PSB+. */
#include "tests/pt/judge.h"

/* The flush at a disable may fill up a cache line, and so damage the oldest bytes of a ring. */
enum { DAMAGED_BY_FLUSH = 64, MODE_64_BIT = 1, MODE_BITS = 3 };

struct reader capture_reader(const struct capture *capture)
{
    struct reader reader = {
        .bytes = capture->bytes, .size = capture->size, .last_ip = capture->first_ip};

    if (capture->mid_stream) {
        reader.at = DAMAGED_BY_FLUSH;
        packet_find_psb(&reader);
    }
    return reader;
}

static bool find_first(const struct capture *capture, uint64_t kinds, struct packet *packet)
{
    struct reader reader = capture_reader(capture);

    return packet_next(&reader, kinds, packet);
}

bool capture_overflowed(const struct capture *capture)
{
    return find_first(capture, BIT(PACKET_OVF), &(struct packet){0});
}

enum verdict because(const struct capture *capture, enum verdict verdict, const char *format, ...)
{
    text_add_caller_args(capture->why, format);
    return verdict;
}

enum verdict judge_stream(const struct capture *capture)
{
    struct reader reader = capture_reader(capture);
    struct packet packet;

    packet_next(&reader, 0, &packet);
    if (reader.bad)
        return because(capture, VERDICT_FAIL, "byte %zu of %zu, %#x, starts no packet", reader.at,
                       reader.size, reader.bytes[reader.at]);
    if (reader.at < reader.size && !capture->cut_short)
        return because(capture, VERDICT_FAIL, "the trace ends inside a packet, at byte %zu",
                       reader.at);
    if (!find_first(capture, BIT(PACKET_PSB) | BIT(PACKET_TNT) | BIT(PACKET_TIP), &packet))
        return because(capture, capture->mid_stream ? VERDICT_ERROR : VERDICT_FAIL,
                       "%zu bytes of trace hold no PSB", capture->size);
    if (packet.kind != PACKET_PSB)
        return because(capture, VERDICT_FAIL,
                       "enabled with PacketByteCnt 0, yet %s comes before PSB",
                       packet_name(packet.kind));
    return VERDICT_PASS;
}

enum verdict judge_absent(const struct capture *capture, uint64_t kinds)
{
    struct packet packet;

    if (find_first(capture, kinds, &packet))
        return because(capture, VERDICT_FAIL, "%s at byte %zu, where the settings allow none",
                       packet_name(packet.kind), packet.offset);
    return VERDICT_PASS;
}

static bool next_is(const struct capture *capture, struct reader *reader,
                    const struct expected *expected)
{
    const uint64_t kinds = IP_PACKETS | BIT(PACKET_PIP) | BIT(PACKET_PTW) | BIT(PACKET_TRACE_STOP);
    struct packet packet;

    if (!packet_next_event(reader, kinds, &packet)) {
        reader->at = reader->size;
        return false;
    }
    return packet.kind == expected->kind &&
           (expected->value == ANY_VALUE ||
            packet.value - expected->value <= (packet.kind == PACKET_FUP ? capture->fup_lead : 0));
}

enum verdict judge_contains(const struct capture *capture, const struct expected *packets,
                            size_t count)
{
    for (struct reader reader = capture_reader(capture); reader.at < reader.size;) {
        size_t matched = next_is(capture, &reader, packets);

        for (struct reader ahead = reader; matched && matched < count;)
            matched = next_is(capture, &ahead, packets + matched) ? matched + 1 : 0;
        if (matched == count)
            return VERDICT_PASS;
    }
    text_add(capture->why, "the trace lacks");
    for (const struct expected *packet = packets; packet < packets + count; packet++) {
        text_add(capture->why, " %s", packet_name(packet->kind));
        if (packet->value == NO_IP)
            text_add(capture->why, "(no IP)");
        else if (packet->value != ANY_VALUE)
            text_add(capture->why, "(%#lx)", packet->value);
    }
    if (capture_overflowed(capture))
        return because(capture, VERDICT_ERROR, ", perhaps lost in an overflow");
    return VERDICT_FAIL;
}

enum verdict judge_mode(const struct capture *capture)
{
    struct packet packet;

    if (!find_first(capture, BIT(PACKET_MODE_EXEC) | BIT(PACKET_PGE), &packet) ||
        packet.kind != PACKET_MODE_EXEC || (packet.value & MODE_BITS) != MODE_64_BIT)
        return because(capture, VERDICT_FAIL, "no MODE.Exec for 64-bit code precedes the TIP.PGE");
    return VERDICT_PASS;
}

enum verdict judge_psb_before_enable(const struct capture *capture)
{
    struct packet packet;

    if (find_first(capture, BIT(PACKET_FUP) | BIT(PACKET_PGE), &packet) && packet.in_psb)
        return because(capture, VERDICT_FAIL, "the PSB+ before the TIP.PGE has a FUP");
    return VERDICT_PASS;
}

/* Reads on from a PSB to its PSBEND. */
static enum verdict judge_one_psb(const struct capture *capture, struct reader *reader,
                                  uint64_t needed, uint64_t cr3)
{
    const uint64_t branches = BIT(PACKET_PSB) | BIT(PACKET_TNT) | (IP_PACKETS & ~BIT(PACKET_FUP));
    struct packet packet;

    for (;;) {
        /* A STOP or an overflow may cut it short. */
        if (!packet_next(reader, ANY_PACKET, &packet) || packet.kind == PACKET_OVF)
            return VERDICT_PASS;
        if (packet.kind == PACKET_PSBEND)
            break;
        if (BIT(packet.kind) & branches)
            return because(capture, VERDICT_FAIL, "%s at byte %zu is inside a PSB+",
                           packet_name(packet.kind), packet.offset);
        if (packet.kind == PACKET_PIP && packet.value != cr3)
            return because(capture, VERDICT_FAIL, "the PIP at byte %zu says %#lx, and CR3 is %#lx",
                           packet.offset, packet.value, cr3);
        needed &= ~BIT(packet.kind);
    }
    if (needed)
        return because(capture, VERDICT_FAIL, "the PSB+ that ends at byte %zu lacks %s", reader->at,
                       packet_name(__builtin_ctzll(needed)));
    return VERDICT_PASS;
}

enum verdict judge_psb_contents(const struct capture *capture, uint64_t cr3)
{
    const uint64_t status =
        BIT(PACKET_CBR) | BIT(PACKET_PIP) | BIT(PACKET_MODE_EXEC) | BIT(PACKET_FUP);
    struct reader reader = capture_reader(capture);
    struct packet packet;
    bool running = false;
    size_t periodic = 0;

    while (packet_next(&reader, BIT(PACKET_PSB) | BIT(PACKET_OVF) | IP_PACKETS, &packet)) {
        if (packet.kind != PACKET_PSB) {
            running = packet.kind == PACKET_TIP || packet.kind == PACKET_PGE;
            continue;
        }
        periodic += running;
        if (judge_one_psb(capture, &reader, running ? status : 0, cr3) != VERDICT_PASS)
            return VERDICT_FAIL;
    }
    if (!periodic)
        return because(capture, VERDICT_FAIL, "%zu bytes of trace hold no periodic PSB",
                       capture->size);
    return VERDICT_PASS;
}

/* The period is only an average, padding may not count, and a CPU may add PSBs of its own. */
enum verdict judge_psb_period(const struct capture *capture, uint64_t period)
{
    struct reader reader = capture_reader(capture);
    struct packet packet;
    size_t psbs = 0, gaps = 0, due = capture->size / period;

    while (packet_next(&reader, BIT(PACKET_PSB) | BIT(PACKET_PGE) | BIT(PACKET_OVF), &packet))
        *(packet.kind == PACKET_PSB ? &psbs : &gaps) += 1;
    if (2 * psbs <= due || psbs > 3 * due + gaps)
        return because(capture, VERDICT_FAIL, "%zu PSBs in %zu bytes, where one is due every %lu",
                       psbs, capture->size, period);
    return VERDICT_PASS;
}
