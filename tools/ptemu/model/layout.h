/*
 * Places packets in the byte stream, with the PADs that real traces have between them.
 *
 * Both measured CPUs fill slots of 8 bytes. Broadwell begins a slot for each packet but MODE.
 * Skylake packs a slot with the packets that fit; one of 7 or 8 bytes has its header at the end of
 * a slot and the next slot to itself. There, MODE and CYC stay with the packet that they precede.
 */
#pragma once

#include "tools/ptemu/model/output.h"

enum { PTEMU_SLOT_BYTES = 8, PTEMU_SPLIT_BYTES = 7 };

static inline unsigned ptemu_room_in_slot(const struct ptemu_cpu *pt)
{
    return PTEMU_SLOT_BYTES - ptemu_output_position(pt) % PTEMU_SLOT_BYTES;
}

/* ptemu_layout_packet() without its short cuts for the commonest packets. */
void ptemu_layout_place(struct ptemu_cpu *pt, uint64_t packet, unsigned size);

/* Whether a packet is MODE or CYC, which say something of the next one. */
static inline bool ptemu_is_prefix(uint64_t packet)
{
    return (uint8_t)packet == PTEMU_MODE_HEADER || (packet & 3) == 3;
}

/* Adds a packet of at most 8 bytes; the first is the lowest of `packet`. */
static inline void ptemu_layout_packet(struct ptemu_cpu *pt, uint64_t packet, unsigned size)
{
    if (pt->encoder.layout == PTEMU_LAYOUT_PACKED) {
        ptemu_output_put(pt, packet, size);
    } else if (pt->encoder.layout == PTEMU_LAYOUT_SKYLAKE && size < PTEMU_SPLIT_BYTES &&
               !pt->encoder.prefix_size && !ptemu_is_prefix(packet)) {
        unsigned room = ptemu_room_in_slot(pt);

        ptemu_output_put(pt, 0, size > room ? room : 0);
        ptemu_output_put(pt, packet, size);
    } else {
        ptemu_layout_place(pt, packet, size);
    }
}

/* Adds a longer packet: `size` bytes of `head`, and then 8 of `tail`. */
void ptemu_layout_long_packet(struct ptemu_cpu *pt, uint64_t head, unsigned size, uint64_t tail);
