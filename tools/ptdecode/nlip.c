/*
 * Goldmont can put the next instruction's address in the FUP of an event that comes just before a
 * branch. libipt then stops at that branch, and has no workaround.
 */
#include <err.h>
#include <string.h>

#include "tools/ptdecode/ptdecode.h"

/* Every IP packet holds the low 16 bits, so a change to them affects no later packet. */
bool nlip_mend_fup(const struct pt_config *config, uint64_t offset, uint64_t ip, uint8_t size)
{
    struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(config);
    uint16_t current = ip, next = ip + size;
    uint8_t *payload = NULL;
    struct pt_packet packet;
    uint64_t at;

    if (!decoder)
        errx(STATUS_UNUSABLE, "libipt cannot make a packet decoder");
    pt_pkt_sync_forward(decoder);
    while (pt_pkt_get_offset(decoder, &at) >= 0 && at <= offset &&
           pt_pkt_next(decoder, &packet, sizeof(packet)) >= 0)
        if (packet.type == ppt_fup && packet.payload.ip.ipc != pt_ipc_suppressed)
            payload = (uint16_t)packet.payload.ip.ip == next ? config->begin + at + 1 : NULL;
    pt_pkt_free_decoder(decoder);
    if (!payload || next < current)
        return false;
    memcpy(payload, &current, sizeof(current));
    return true;
}
