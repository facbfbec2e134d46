#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "tools/ptdecode/ptdecode.h"

static const char *const names[] = {
    [ppt_pad] = "PAD",         [ppt_psb] = "PSB",   [ppt_psbend] = "PSBEND",
    [ppt_fup] = "FUP",         [ppt_tip] = "TIP",   [ppt_tip_pge] = "TIP.PGE",
    [ppt_tip_pgd] = "TIP.PGD", [ppt_tnt_8] = "TNT", [ppt_tnt_64] = "TNT",
    [ppt_mode] = "MODE",       [ppt_pip] = "PIP",   [ppt_vmcs] = "VMCS",
    [ppt_cbr] = "CBR",         [ppt_tsc] = "TSC",   [ppt_tma] = "TMA",
    [ppt_mtc] = "MTC",         [ppt_cyc] = "CYC",   [ppt_stop] = "TraceStop",
    [ppt_ovf] = "OVF",         [ppt_mnt] = "MNT",   [ppt_exstop] = "EXSTOP",
    [ppt_mwait] = "MWAIT",     [ppt_pwre] = "PWRE", [ppt_pwrx] = "PWRX",
    [ppt_ptw] = "PTW",
};

/* As it stands in the packet: a question mark for each digit that the last IP supplies. */
static void print_ip(const struct pt_packet_ip *packet)
{
    static const int digits[] = {[pt_ipc_update_16] = 4,
                                 [pt_ipc_update_32] = 8,
                                 [pt_ipc_update_48] = 12,
                                 [pt_ipc_sext_48] = 16,
                                 [pt_ipc_full] = 16};
    int known = digits[packet->ipc];
    uint64_t ip = packet->ip;

    if (packet->ipc == pt_ipc_sext_48)
        ip = (int64_t)(ip << 16) >> 16;
    if (known)
        printf(" %.*s%0*" PRIx64, 16 - known, "????????????", known, ip);
}

static void print_tnt(const struct pt_packet_tnt *packet)
{
    putchar(' ');
    for (int bit = packet->bit_size - 1; bit >= 0; bit--)
        putchar(packet->payload >> bit & 1 ? 'T' : 'N');
}

static void print_mode(const struct pt_packet_mode *packet)
{
    if (packet->leaf == pt_mol_exec)
        printf(".Exec %d-bit", packet->bits.exec.csl ? 64 : packet->bits.exec.csd ? 32 : 16);
    else
        printf(".TSX intx=%d abort=%d", packet->bits.tsx.intx, packet->bits.tsx.abrt);
}

static void print_number(uint64_t value)
{
    printf(" 0x%" PRIx64, value);
}

static void print_payload(const struct pt_packet *packet)
{
    switch (packet->type) {
    case ppt_fup:
    case ppt_tip:
    case ppt_tip_pge:
    case ppt_tip_pgd:
        return print_ip(&packet->payload.ip);
    case ppt_tnt_8:
    case ppt_tnt_64:
        return print_tnt(&packet->payload.tnt);
    case ppt_mode:
        return print_mode(&packet->payload.mode);
    case ppt_pip:
        return print_number(packet->payload.pip.cr3);
    case ppt_cbr:
        return print_number(packet->payload.cbr.ratio);
    case ppt_tsc:
        return print_number(packet->payload.tsc.tsc);
    case ppt_tma:
        print_number(packet->payload.tma.ctc);
        return print_number(packet->payload.tma.fc);
    case ppt_mtc:
        return print_number(packet->payload.mtc.ctc);
    case ppt_cyc:
        return print_number(packet->payload.cyc.value);
    case ppt_ptw:
        return print_number(packet->payload.ptw.payload);
    default:
        return;
    }
}

/* Up to the end of the trace, which gives true, or to an error. */
static bool print_stretch(struct pt_packet_decoder *decoder)
{
    for (;;) {
        struct pt_packet packet;
        uint64_t offset = 0;

        pt_pkt_get_offset(decoder, &offset);

        int status = pt_pkt_next(decoder, &packet, sizeof(packet));

        if (status == -pte_eos)
            return true;
        if (status < 0) {
            printf("%06" PRIx64 " error: %s\n", offset, pt_errstr(pt_errcode(status)));
            return false;
        }

        const char *name = packet.type < sizeof(names) / sizeof(*names) ? names[packet.type] : NULL;

        printf("%06" PRIx64 " %s", offset, name ? name : "unknown");
        print_payload(&packet);
        putchar('\n');
    }
}

static bool parses_from(struct pt_packet_decoder *decoder, uint64_t offset)
{
    struct pt_packet packet;
    int status = pt_pkt_sync_set(decoder, offset);

    if (status < 0)
        return false;
    while (status >= 0)
        status = pt_pkt_next(decoder, &packet, sizeof(packet));
    return status == -pte_eos;
}

/* A trace that lost its start may begin inside a packet, and none is longer than a PSB. */
static bool print_without_psb(struct pt_packet_decoder *decoder)
{
    enum { PSB_SIZE = 16 };
    uint64_t offset = 0;

    while (offset < PSB_SIZE && !parses_from(decoder, offset))
        offset++;
    puts("# the trace has no PSB, so its first few packets may be misread");
    return pt_pkt_sync_set(decoder, offset % PSB_SIZE) >= 0 && print_stretch(decoder);
}

bool packets_print(const struct pt_config *config)
{
    struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(config);
    bool sound = true;

    if (!decoder)
        errx(STATUS_UNUSABLE, "libipt cannot make a packet decoder");
    if (pt_pkt_sync_forward(decoder) < 0)
        sound = config->begin == config->end || print_without_psb(decoder);
    else
        while (!print_stretch(decoder)) {
            sound = false;
            if (pt_pkt_sync_forward(decoder) < 0)
                break;
        }
    pt_pkt_free_decoder(decoder);
    return sound;
}
