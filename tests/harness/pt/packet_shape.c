#include "tests/harness/pt/packet_shape.h"

enum { LIKELY_PACKETS = 3, SURE_PACKETS = 8, LONGEST_PAYLOAD = 8, EXTENDED = 0x02 };

static size_t extended_size(uint8_t opcode)
{
    switch (opcode) {
    case 0x82: /* an eighth of a PSB */
    case 0x23: /* PSBEND */
    case 0xf3: /* OVF */
    case 0x83: /* TraceStop */
        return 2;
    case 0x03: /* CBR */
        return 4;
    case 0x73: /* TMA */
        return 7;
    case 0x43: /* PIP */
    case 0xa3: /* long TNT */
        return 8;
    default:
        return 0;
    }
}

static bool is_ip_packet(uint8_t header)
{
    uint8_t kind = header & 0x1f;

    return kind == 0x0d || kind == 0x11 || kind == 0x01 || kind == 0x1d;
}

/* 0 if no packet that ptwake's settings produce starts like this. */
static size_t packet_size(const uint8_t *bytes, size_t left)
{
    static const uint8_t ip_packet_sizes[8] = {1, 3, 5, 7, 7, 0, 9, 0};

    if (bytes[0] == EXTENDED)
        return left > 1 ? extended_size(bytes[1]) : 2;
    if (bytes[0] % 2 == 0) /* PAD or a short TNT */
        return 1;
    if (is_ip_packet(bytes[0]))
        return ip_packet_sizes[bytes[0] >> 5];
    if (bytes[0] == 0x19) /* TSC */
        return 8;
    return bytes[0] == 0x99 || bytes[0] == 0x59 ? 2 : 0; /* MODE, MTC */
}

/* Every even byte is a packet by itself, so only longer ones count. 0 if the bytes do not parse. */
static size_t count_long_packets(const uint8_t *bytes, size_t size)
{
    size_t count = 0;

    for (size_t at = 0, length; at < size; at += length) {
        length = packet_size(bytes + at, size - at);
        if (!length)
            return 0;
        count += length > 1 && at + length <= size;
    }
    return count;
}

enum likeness likeness_to_trace(const uint8_t *bytes, size_t size)
{
    size_t most = 0;

    for (size_t skip = 0; skip <= LONGEST_PAYLOAD && skip < size; skip++)
        most = MAX(most, count_long_packets(bytes + skip, size - skip));
    if (most >= SURE_PACKETS)
        return SURELY_TRACE;
    return most >= LIKELY_PACKETS ? LIKE_TRACE : UNLIKE_TRACE;
}
