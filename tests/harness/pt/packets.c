#include "tests/harness/pt/packets.h"

#include "kernel/lib/string.h"

enum { PSB_SIZE = 16, CYC_SIZE_MAX = 9, IP_SIGN_EXTENDED = 3 };

static const char psb[] = "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82";

/* By the byte after 02. Of size 0, and so PACKET_BAD, where there is no such packet. */
static const struct packet_shape extended[256] = {
    [0x82] = {PACKET_PSB, PSB_SIZE, 0}, [0x23] = {PACKET_PSBEND, 2, 0},
    [0xa3] = {PACKET_TNT, 2, 6},        [0x43] = {PACKET_PIP, 2, 6},
    [0x73] = {PACKET_TMA, 2, 5},        [0x03] = {PACKET_CBR, 2, 2},
    [0xf3] = {PACKET_OVF, 2, 0},        [0x83] = {PACKET_TRACE_STOP, 2, 0},
    [0x12] = {PACKET_PTW, 2, 4},        [0x92] = {PACKET_PTW, 2, 4},
    [0x32] = {PACKET_PTW, 2, 8},        [0xb2] = {PACKET_PTW, 2, 8},
    [0xc8] = {PACKET_IGNORED, 7, 0},  /* VMCS */
    [0xc3] = {PACKET_IGNORED, 11, 0}, /* MNT */
    [0x62] = {PACKET_EVENT, 2, 0},    /* EXSTOP */
    [0xe2] = {PACKET_EVENT, 2, 0},    /* EXSTOP, with a FUP */
    [0xc2] = {PACKET_EVENT, 2, 8},    /* MWAIT */
    [0x22] = {PACKET_EVENT, 2, 2},    /* PWRE */
    [0xa2] = {PACKET_EVENT, 2, 5},    /* PWRX */
    [0x13] = {PACKET_EVENT, 2, 2},    /* CFE */
    [0x53] = {PACKET_EVENT, 3, 8},    /* EVD */
};

static struct packet_shape shape_of_ip_packet(uint8_t header)
{
    static const int8_t payloads[8] = {0, 2, 4, 6, 6, -1, 8, -1};
    static const enum packet_kind kinds[32] = {
        [0x0d] = PACKET_TIP, [0x11] = PACKET_PGE, [0x01] = PACKET_PGD, [0x1d] = PACKET_FUP};

    if (payloads[header >> 5] < 0)
        return (struct packet_shape){PACKET_BAD, 0, 0};
    return (struct packet_shape){kinds[header & 0x1f], 1, payloads[header >> 5]};
}

static struct packet_shape shape_of_cyc(const uint8_t *bytes, size_t left)
{
    uint8_t size = 1;

    for (bool more = bytes[0] & BIT(2); more; size++) {
        if (size == CYC_SIZE_MAX)
            return (struct packet_shape){PACKET_BAD, 0, 0};
        more = size < left && bytes[size] & BIT(0);
    }
    return (struct packet_shape){PACKET_CYC, size, 0};
}

struct packet_shape packet_shape(const uint8_t *bytes, size_t left)
{
    switch (bytes[0]) {
    case 0x00:
        return (struct packet_shape){PACKET_IGNORED, 1, 0};
    case 0x02:
        if (left > 1 && bytes[1] == 0x82 && memcmp(bytes, psb, MIN(left, (size_t)PSB_SIZE)) != 0)
            return (struct packet_shape){PACKET_BAD, 0, 0};
        return left > 1 ? extended[bytes[1]] : (struct packet_shape){PACKET_IGNORED, 2, 0};
    case 0x19:
        return (struct packet_shape){PACKET_TSC, 1, 7};
    case 0x59:
        return (struct packet_shape){PACKET_MTC, 1, 1};
    case 0x99:
        return (struct packet_shape){left > 1 && bytes[1] >> 5 ? PACKET_IGNORED : PACKET_MODE_EXEC,
                                     1, 1};
    default:
        if (bytes[0] % 2 == 0)
            return (struct packet_shape){PACKET_TNT, 1, 0};
        return bytes[0] % 4 == 3 ? shape_of_cyc(bytes, left) : shape_of_ip_packet(bytes[0]);
    }
}

static uint64_t expand_ip(struct reader *reader, uint8_t header, uint64_t payload, unsigned size)
{
    if (!size)
        return NO_IP;
    if (header >> 5 == IP_SIGN_EXTENDED)
        payload = (int64_t)(payload << 16) >> 16;
    else if (size < sizeof(payload))
        payload |= align_down(reader->last_ip, BIT(8 * size));
    return reader->last_ip = payload;
}

static uint64_t value_of(struct reader *reader, const uint8_t *bytes, struct packet_shape shape)
{
    uint64_t value = 0;

    memcpy(&value, bytes + shape.header, shape.payload);
    if (BIT(shape.kind) & IP_PACKETS)
        return expand_ip(reader, bytes[0], value, shape.payload);
    switch (shape.kind) {
    case PACKET_TNT:
        return shape.payload ? value : bytes[0] >> 1;
    case PACKET_PIP:
        return value >> 1 << 5;
    case PACKET_TMA:
        return value & UINT16_MAX;
    case PACKET_CBR:
        return value & UINT8_MAX;
    case PACKET_CYC:
        for (unsigned i = shape.header - 1; i > 0; i--)
            value = value << 7 | bytes[i] >> 1;
        return value << 5 | bytes[0] >> 3;
    default:
        return value;
    }
}

bool packet_next(struct reader *reader, uint64_t kinds, struct packet *packet)
{
    while (reader->at < reader->size) {
        const uint8_t *bytes = reader->bytes + reader->at;
        size_t left = reader->size - reader->at;
        struct packet_shape shape = packet_shape(bytes, left);

        reader->bad = shape.kind == PACKET_BAD;
        if (reader->bad || (size_t)shape.header + shape.payload > left)
            return false;
        if (shape.kind == PACKET_PSBEND || shape.kind == PACKET_OVF)
            reader->in_psb = false;
        *packet =
            (struct packet){shape.kind, reader->at, value_of(reader, bytes, shape), reader->in_psb};
        reader->at += shape.header + shape.payload;
        if (shape.kind == PACKET_PSB) {
            reader->in_psb = true;
            reader->last_ip = 0;
        }
        if (BIT(shape.kind) & kinds & ~BIT(PACKET_IGNORED))
            return true;
    }
    return false;
}

static bool next_outside_psb(struct reader *reader, uint64_t kinds, struct packet *packet)
{
    while (packet_next(reader, kinds, packet))
        if (!packet->in_psb)
            return true;
    return false;
}

/* After a FUP: moves on if the trace only went off at `ip`, and on again at the same place. */
static bool skip_smi(struct reader *reader, uint64_t ip)
{
    const uint64_t kinds = IP_PACKETS | BIT(PACKET_TNT) | BIT(PACKET_OVF);
    struct reader ahead = *reader;
    struct packet off, on;

    if (!next_outside_psb(&ahead, kinds, &off) || off.kind != PACKET_PGD ||
        !next_outside_psb(&ahead, kinds, &on) || on.kind != PACKET_PGE || on.value != ip)
        return false;
    *reader = ahead;
    return true;
}

bool packet_next_event(struct reader *reader, uint64_t kinds, struct packet *packet)
{
    while (next_outside_psb(reader, kinds | BIT(PACKET_FUP), packet))
        if (packet->kind != PACKET_FUP ||
            (!skip_smi(reader, packet->value) && kinds & BIT(PACKET_FUP)))
            return true;
    return false;
}

void packet_find_psb(struct reader *reader)
{
    for (; reader->at + PSB_SIZE <= reader->size; reader->at++)
        /* A payload can end in 02 82. Of such a longer run, the PSB is the last part. */
        if (memcmp(reader->bytes + reader->at, psb, PSB_SIZE) == 0 &&
            (reader->at + PSB_SIZE + 2 > reader->size ||
             memcmp(reader->bytes + reader->at + 2, psb, PSB_SIZE) != 0))
            return;
    reader->at = reader->size;
}

const char *packet_name(enum packet_kind kind)
{
    static const char *const names[PACKET_KINDS] = {
        [PACKET_PSB] = "PSB",
        [PACKET_PSBEND] = "PSBEND",
        [PACKET_TNT] = "TNT",
        [PACKET_TIP] = "TIP",
        [PACKET_PGE] = "TIP.PGE",
        [PACKET_PGD] = "TIP.PGD",
        [PACKET_FUP] = "FUP",
        [PACKET_MODE_EXEC] = "MODE.Exec",
        [PACKET_PIP] = "PIP",
        [PACKET_TSC] = "TSC",
        [PACKET_TMA] = "TMA",
        [PACKET_MTC] = "MTC",
        [PACKET_CYC] = "CYC",
        [PACKET_CBR] = "CBR",
        [PACKET_OVF] = "OVF",
        [PACKET_PTW] = "PTW",
        [PACKET_TRACE_STOP] = "TraceStop",
        [PACKET_EVENT] = "an event packet",
    };

    return names[kind];
}
