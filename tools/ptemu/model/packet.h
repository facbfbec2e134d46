/* Encodes packets. Each function first sends whatever must precede its packet. */
#pragma once

#include "tools/ptemu/model/cpu.h"

#define PTEMU_PSB_HALF UINT64_C(0x8202820282028202)

/* The packets that carry an IP, by their opcodes. */
enum ptemu_ip_packet {
    PTEMU_TIP_PGD = 0x01,
    PTEMU_TIP = 0x0d,
    PTEMU_TIP_PGE = 0x11,
    PTEMU_FUP = 0x1d,
};

/* Forgets pending results and starts the clocks, for a new enable. */
void ptemu_packet_begin(struct ptemu_cpu *pt);

void ptemu_packet_flush_tnt(struct ptemu_cpu *pt);

static inline void ptemu_packet_tnt(struct ptemu_cpu *pt, bool taken)
{
    pt->encoder.tnt = pt->encoder.tnt << 1 | taken;
    if (pt->encoder.tnt >= pt->encoder.tnt_full)
        ptemu_packet_flush_tnt(pt);
}

/* `ip` is in the code segment of pt->flow.place. */
void ptemu_packet_ip(struct ptemu_cpu *pt, enum ptemu_ip_packet type, uint64_t ip);
void ptemu_packet_pgd_without_ip(struct ptemu_cpu *pt);

/* The TIP of an indirect jump or call. Later results overtake it on Broadwell, and with slack. */
void ptemu_packet_branch_target(struct ptemu_cpu *pt, uint64_t ip);

/* Makes the next IP go out in full, and the next TIP.PGE come with a MODE.Exec. */
void ptemu_packet_forget(struct ptemu_cpu *pt);

/* Loses the pending results, and says so. */
void ptemu_packet_overflow(struct ptemu_cpu *pt);

void ptemu_packet_psb(struct ptemu_cpu *pt);
void ptemu_packet_psbend(struct ptemu_cpu *pt);
void ptemu_packet_mode_exec(struct ptemu_cpu *pt, unsigned bits);
void ptemu_packet_mode_tsx(struct ptemu_cpu *pt); /* outside any transaction */
void ptemu_packet_pip(struct ptemu_cpu *pt, uint64_t cr3);
void ptemu_packet_ptw(struct ptemu_cpu *pt, uint64_t value, unsigned size, bool fup_follows);
void ptemu_packet_trace_stop(struct ptemu_cpu *pt);

/* TSC and TMA, as far as they are enabled, and CBR. */
void ptemu_packet_time(struct ptemu_cpu *pt);

/* The MTCs that have come due. */
void ptemu_packet_mtc(struct ptemu_cpu *pt);
