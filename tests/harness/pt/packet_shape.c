/*
 * Reads the bytes as packets, and adds up the evidence of each: the logarithm of how much more
 * often it comes in a trace than in random bytes. The unit is half a bit. The odds behind each
 * choice add up to about 1, so random bytes reach n bits about once in 2^n tries, or less often.
 * Zeros, fills and arrays are common in any memory, so they are no evidence by themselves.
 */
#include "tests/harness/pt/packet_shape.h"

#include "kernel/lib/string.h"
#include "tests/harness/pt/packets.h"

/* A TNT byte is full if it holds six results. Only another packet makes the CPU send it sooner. */
enum group { FULL_TNT, PART_TNT, CYC, PAD, TIP, MTC, OTHER_IP, OTHER, GROUPS };

/* For a packet of each group, after one of each group. */
/* clang-format off */
static const int evidence_after[GROUPS][GROUPS] = {
    /*            FULL PART CYC PAD TIP MTC OTHER_IP OTHER */
    [FULL_TNT] = {  3,  -3,   3,  6,  5,  8,  -4,  1},
    [PART_TNT] = { -7,  -7,   3, 11, 10, 11,   0,  3},
    [CYC]      = { -1,   1, -24,  6,  7, 10,  -1,  3},
    [PAD]      = { -2,  -1,   3,  8,  9,  8,   2,  7},
    [TIP]      = {  2,   0,   3, 10,  4,  6,  -2,  2},
    [MTC]      = {  2,   0,   3,  8,  4,  9,  -2,  2},
    [OTHER_IP] = { -1,  -1,   3, 12,  6,  6,   0,  6},
    [OTHER]    = { -2,  -2,   3, 12,  2,  6,   0,  9},
};
/* clang-format on */

enum {
    FORESEEN_BYTE = 13, /* as the next value of MTC, or the top of a kernel address */
    LIKELY_BYTE = 5,    /* one of a few that can stand there */
    UNLIKELY_BYTE = -5,
    CYC_MISSING = -4, /* in a trace with CYC, most packets come after one */
    SEAM = -24,       /* no packet starts here, as where a ring's newest lap ends */
    HOPELESS = 2 * SEAM,
    LIKELY = 52,
    SURE = 100,
};

enum { LONGEST_PAYLOAD = 10, EXTENDED = 0x02, PSB_OPCODE = 0x82, MODE = 0x99, WORD = 8 };
enum { BY_TURNS = 0xaa, MODE_RESERVED = 0xdc, TOP_OF_USER_SPACE = 0x7f, TOP_OF_PROGRAMS = 0x55 };

struct reading {
    const uint8_t *bytes;
    size_t size, at;
    bool with_cyc;
    enum group last;
    int next_mtc;
    bool off;    /* the latest packet with an IP was a TIP.PGD, so a TIP.PGE is due */
    int padding; /* the evidence of the latest PADs, which counts only if an opcode follows */
};

static enum group group_of(uint8_t header, struct packet_shape shape)
{
    if (header % 2 == 0 && header != EXTENDED)
        return !header ? PAD : header & BIT(7) ? FULL_TNT : PART_TNT;
    if (BIT(shape.kind) & IP_PACKETS)
        return shape.kind == PACKET_TIP && shape.payload ? TIP : OTHER_IP;
    return shape.kind == PACKET_CYC ? CYC : shape.kind == PACKET_MTC ? MTC : OTHER;
}

/* A loop with up to three conditional branches sends the same TNT over and over. */
static bool is_short_loop(uint8_t tnt)
{
    unsigned results = tnt >> 1 & 0x3f;

    return (tnt & 0x81) == 0x80 &&
           (results >> 2 == (results & 0xf) || results >> 3 == (results & 0x7));
}

/* As in a fill or an array. */
static bool repeats(const struct reading *r)
{
    const uint8_t *byte = r->bytes + r->at;

    return !is_short_loop(*byte) &&
           ((r->at >= 1 && byte[-1] == *byte) || (r->at >= WORD && byte[-WORD] == *byte));
}

static int weigh_payload(struct reading *r, const uint8_t *packet, struct packet_shape shape)
{
    if (packet[0] == EXTENDED)
        return packet[1] == PSB_OPCODE ? FORESEEN_BYTE : LIKELY_BYTE;
    if (packet[0] == MODE)
        return packet[1] & MODE_RESERVED ? SEAM : 2 * LIKELY_BYTE;
    if (shape.kind == PACKET_MTC) {
        bool foreseen = packet[1] == r->next_mtc;

        r->next_mtc = (uint8_t)(packet[1] + 1);
        return foreseen ? FORESEEN_BYTE : -1;
    }
    if (!(BIT(shape.kind) & IP_PACKETS) || shape.payload < 6)
        return 0;
    if (packet[5] == UINT8_MAX && (packet[6] == UINT8_MAX || packet[6] == TOP_OF_USER_SPACE))
        return 2 * FORESEEN_BYTE;
    if (!packet[6] || packet[6] == TOP_OF_USER_SPACE || packet[6] == TOP_OF_PROGRAMS)
        return 2 * LIKELY_BYTE;
    return UNLIKELY_BYTE;
}

/* Moves on by one packet. */
static int weigh_next(struct reading *r)
{
    const uint8_t *packet = r->bytes + r->at;
    size_t left = r->size - r->at;
    /* A PSB is read in pairs of bytes, so that one that is cut counts too. */
    struct packet_shape shape = left > 1 && packet[0] == EXTENDED && packet[1] == PSB_OPCODE
                                    ? (struct packet_shape){PACKET_PSB, 2, 0}
                                    : packet_shape(packet, left);
    size_t length = shape.header + shape.payload;
    enum group group = group_of(packet[0], shape);
    int evidence = evidence_after[r->last][group];

    if (shape.kind == PACKET_BAD || (group == CYC && !r->with_cyc)) {
        evidence = SEAM;
        length = 1;
    } else if (group == PAD) {
        r->padding = MIN(r->padding + evidence, 2 * FORESEEN_BYTE);
        evidence = 0;
    } else if (group < PAD || length == 1) {
        evidence = repeats(r) ? MIN(evidence, 0) : evidence;
    } else if (length <= left) {
        evidence += r->padding + weigh_payload(r, packet, shape);
    }
    if (BIT(shape.kind) & IP_PACKETS) {
        if (r->off)
            evidence += shape.kind == PACKET_PGE ? FORESEEN_BYTE : UNLIKELY_BYTE;
        r->off = shape.kind == PACKET_PGD;
    }
    if (r->with_cyc && r->last != CYC && group != CYC && group != PAD)
        evidence += CYC_MISSING;
    r->padding = group == PAD ? r->padding : 0;
    r->last = group;
    r->at += length;
    return evidence;
}

static int weigh(const uint8_t *bytes, size_t size, size_t start, bool with_cyc)
{
    struct reading r = {bytes, size, start, with_cyc, .last = TIP, .next_mtc = -1};
    int evidence = 0;

    while (r.at < size && evidence > HOPELESS && evidence < SURE)
        evidence += weigh_next(&r);
    return evidence;
}

enum likeness likeness_to_trace(const uint8_t *bytes, size_t size)
{
    struct reader reader = {.bytes = bytes, .size = size};
    int most = 0;

    packet_find_psb(&reader);
    if (reader.at < size)
        return SURELY_TRACE;
    /* A memory test leaves this, too. */
    if (size && bytes[0] == BY_TURNS && memcmp(bytes, bytes + 1, size - 1) == 0)
        return UNLIKE_TRACE;
    /* The bytes may start inside a packet. */
    for (size_t start = 0; start <= LONGEST_PAYLOAD && start < size; start++)
        for (int with_cyc = 0; with_cyc < 2; with_cyc++) {
            int evidence = weigh(bytes, size, start, with_cyc);

            most = MAX(most, evidence);
        }
    return most >= SURE ? SURELY_TRACE : most >= LIKELY ? LIKE_TRACE : UNLIKE_TRACE;
}
