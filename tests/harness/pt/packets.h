/* Reading a trace packet by packet. Needs no hardware. */
#pragma once

#include "kernel/lib/base.h"

enum packet_kind {
    PACKET_BAD,
    PACKET_IGNORED, /* PAD, and packets that no test looks at */
    PACKET_PSB,
    PACKET_PSBEND,
    PACKET_TNT,
    PACKET_TIP,
    PACKET_PGE,
    PACKET_PGD,
    PACKET_FUP,
    PACKET_MODE_EXEC,
    PACKET_PIP,
    PACKET_TSC,
    PACKET_TMA,
    PACKET_MTC,
    PACKET_CYC,
    PACKET_CBR,
    PACKET_OVF,
    PACKET_PTW,
    PACKET_TRACE_STOP,
    PACKET_EVENT, /* of power events or event trace, which no test turns on */
    PACKET_KINDS
};

/* Sets of kinds have a BIT() for each. */
#define IP_PACKETS (BIT(PACKET_TIP) | BIT(PACKET_PGE) | BIT(PACKET_PGD) | BIT(PACKET_FUP))
#define ANY_PACKET (BIT(PACKET_KINDS) - 1)

/* The value of an IP packet that holds none. Not canonical, so no real address. */
#define NO_IP BIT(63)

struct packet {
    enum packet_kind kind;
    size_t offset;
    /* The whole IP; CR3; TMA's CTC; TNT's results under a 1, oldest highest; else the payload. */
    uint64_t value;
    bool in_psb; /* between PSB and PSBEND, where a packet only gives status */
};

/* A packet's kind, and its size in bytes as header and payload. PACKET_BAD has size 0. */
struct packet_shape {
    enum packet_kind kind;
    uint8_t header, payload;
};

/* Of the packet that starts at `bytes`. It may be larger than the `left` bytes that are there. */
struct packet_shape packet_shape(const uint8_t *bytes, size_t left);

struct reader {
    const uint8_t *bytes;
    size_t size, at;
    uint64_t last_ip;
    bool in_psb;
    bool bad; /* the bytes at `at` are no packet; otherwise any that are left are one cut short */
};

/* The next packet of one of these kinds. False if there is none. */
bool packet_next(struct reader *reader, uint64_t kinds, struct packet *packet);

/* The same, but passes over PSB+, and over the FUP, TIP.PGD and TIP.PGE that an SMI leaves. */
bool packet_next_event(struct reader *reader, uint64_t kinds, struct packet *packet);

/* Moves on to the next PSB, from anywhere in a stream, or to the end. */
void packet_find_psb(struct reader *reader);

const char *packet_name(enum packet_kind kind);
