#include "tools/ptemu/model/layout.h"

enum { EXTENDED_HEADER = 0x02, MAX_PREFIX_BYTES = 6 };

/* Sends the waiting prefix where `more` bytes can follow it in the same slot. */
static void send_prefix(struct ptemu_cpu *pt, unsigned more, bool at_end)
{
    unsigned size = pt->encoder.prefix_size;

    if (size + more > ptemu_room_in_slot(pt))
        ptemu_output_align(pt, PTEMU_SLOT_BYTES);
    if (at_end)
        ptemu_output_put(pt, 0, ptemu_room_in_slot(pt) - size - more);
    ptemu_output_put(pt, pt->encoder.prefix, size);
    pt->encoder.prefix = pt->encoder.prefix_size = 0;
}

static void place_as_skylake(struct ptemu_cpu *pt, uint64_t packet, unsigned size)
{
    struct ptemu_encoder *encoder = &pt->encoder;
    uint8_t first = packet;

    if (ptemu_is_prefix(packet) && encoder->prefix_size + size <= MAX_PREFIX_BYTES) {
        encoder->prefix |= (packet & BITS(8 * size - 1, 0)) << 8 * encoder->prefix_size;
        encoder->prefix_size += size;
    } else if (size < PTEMU_SPLIT_BYTES) {
        send_prefix(pt, size, false);
        ptemu_output_put(pt, packet, size);
    } else {
        send_prefix(pt, first == EXTENDED_HEADER || first == PTEMU_TSC_HEADER ? 2 : 1, true);
        ptemu_output_put(pt, packet, size);
        ptemu_output_align(pt, PTEMU_SLOT_BYTES);
    }
}

void ptemu_layout_place(struct ptemu_cpu *pt, uint64_t packet, unsigned size)
{
    if (pt->encoder.layout == PTEMU_LAYOUT_SKYLAKE) {
        place_as_skylake(pt, packet, size);
        return;
    }
    if (!ptemu_is_prefix(packet) || size > ptemu_room_in_slot(pt))
        ptemu_output_align(pt, PTEMU_SLOT_BYTES);
    ptemu_output_put(pt, packet, size);
}

void ptemu_layout_long_packet(struct ptemu_cpu *pt, uint64_t head, unsigned size, uint64_t tail)
{
    if (pt->encoder.layout != PTEMU_LAYOUT_PACKED) {
        send_prefix(pt, 0, false);
        ptemu_output_align(pt, PTEMU_SLOT_BYTES);
    }
    ptemu_output_put(pt, head, size);
    ptemu_output_put(pt, tail, sizeof(tail));
}
