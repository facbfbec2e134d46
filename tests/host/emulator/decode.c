#include "tests/host/emulator/decode.h"

#include <inttypes.h>

struct pt_config decode_config(uint8_t *trace, size_t size)
{
    return (struct pt_config){
        .size = sizeof(struct pt_config), .begin = trace, .end = trace + size};
}

int decode_flow(const struct decode_job *job)
{
    struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&job->config);

    if (!decoder)
        return -pte_nomem;
    pt_image_set_callback(pt_insn_get_image(decoder), job->read_code, NULL);

    int status = pt_insn_sync_forward(decoder);

    while (status >= 0) {
        struct pt_event event;
        struct pt_insn insn;

        if (status & pts_event_pending) {
            status = pt_insn_event(decoder, &event, sizeof(event));
            if (status >= 0)
                job->on_event(&event);
        } else {
            status = pt_insn_next(decoder, &insn, sizeof(insn));

            int verdict = status >= 0 ? job->on_insn(&insn) : 0;

            status = verdict < 0 ? verdict : status;
        }
    }
    pt_insn_free_decoder(decoder);
    return status == -pte_eos ? 0 : status;
}

/* The payload, as it stands in the packet: its length shows the compression. */
static void print_ip(FILE *out, const char *name, const struct pt_packet *packet)
{
    if (packet->payload.ip.ipc == pt_ipc_suppressed)
        fprintf(out, "%s\n", name);
    else
        fprintf(out, "%s %0*" PRIx64 "\n", name, 2 * (packet->size - 1), packet->payload.ip.ip);
}

static void print_tnt(FILE *out, const struct pt_packet *packet)
{
    fputs(packet->type == ppt_tnt_8 ? "tnt " : "long-tnt ", out);
    for (int bit = packet->payload.tnt.bit_size - 1; bit >= 0; bit--)
        fputc(packet->payload.tnt.payload >> bit & 1 ? 'T' : 'N', out);
    fputc('\n', out);
}

static void print_mode(FILE *out, const struct pt_packet_mode *mode)
{
    if (mode->leaf == pt_mol_exec)
        fprintf(out, "mode %d\n", mode->bits.exec.csl ? 64 : mode->bits.exec.csd ? 32 : 16);
    else
        fputs("mode.tsx\n", out);
}

static void print_packet(FILE *out, const struct pt_packet *packet)
{
    static const char *const plain[] = {[ppt_pad] = "",
                                        [ppt_psb] = "psb\n",
                                        [ppt_psbend] = "psbend\n",
                                        [ppt_stop] = "stop\n",
                                        [ppt_ovf] = "ovf\n"};

    switch (packet->type) {
    case ppt_cbr:
        fputs(packet->payload.cbr.ratio ? "cbr\n" : "cbr 0\n", out);
        break;
    case ppt_tnt_8:
    case ppt_tnt_64:
        print_tnt(out, packet);
        break;
    case ppt_tip:
        print_ip(out, "tip", packet);
        break;
    case ppt_tip_pge:
        print_ip(out, "pge", packet);
        break;
    case ppt_tip_pgd:
        print_ip(out, "pgd", packet);
        break;
    case ppt_fup:
        print_ip(out, "fup", packet);
        break;
    case ppt_mode:
        print_mode(out, &packet->payload.mode);
        break;
    case ppt_pip:
        fprintf(out, "pip %" PRIx64 "\n", packet->payload.pip.cr3);
        break;
    case ppt_tsc:
        fprintf(out, "tsc %" PRIx64 "\n", packet->payload.tsc.tsc);
        break;
    case ppt_tma:
        fprintf(out, "tma %x %x\n", packet->payload.tma.ctc, packet->payload.tma.fc);
        break;
    case ppt_mtc:
        fprintf(out, "mtc %x\n", packet->payload.mtc.ctc);
        break;
    case ppt_cyc:
        fprintf(out, "cyc %" PRIx64 "\n", packet->payload.cyc.value);
        break;
    case ppt_ptw:
        fprintf(out, "ptw %" PRIx64 "\n", packet->payload.ptw.payload);
        break;
    default:
        if (packet->type < sizeof(plain) / sizeof(*plain) && plain[packet->type])
            fputs(plain[packet->type], out);
        else
            fprintf(out, "other %x\n", packet->type);
    }
}

int decode_packets(const struct pt_config *config, FILE *out)
{
    struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(config);
    struct pt_packet packet;
    uint64_t offset = 0;
    int status;

    if (!decoder)
        return -pte_nomem;
    pt_pkt_sync_set(decoder, 0);
    while ((status = pt_pkt_next(decoder, &packet, sizeof(packet))) >= 0)
        print_packet(out, &packet);
    pt_pkt_get_offset(decoder, &offset);
    pt_pkt_free_decoder(decoder);
    return config->begin + offset == config->end ? 0 : status;
}
