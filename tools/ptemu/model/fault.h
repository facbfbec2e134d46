/* The faults that need code of their own. The rest are a ptemu_has_fault() in the model. */
#pragma once

#include "tools/ptemu/model/cpu.h"

/* A PC has neither RAM nor a device from here to 0xFEFFC000. */
#define PTEMU_NOWHERE UINT64_C(0xfef00000)

enum {
    PTEMU_WILD_ADDRESS = 0x8000a40,
    PTEMU_STRAY_BYTES = 24,
    PTEMU_SCRIBBLE_ADDRESS = 0x7c00,
    PTEMU_SCRIBBLE_BYTES = 48,
    PTEMU_DROP_PERIOD = 7,
};

/* The trace has written to its buffer: wild-write. */
void ptemu_fault_wrote(struct ptemu_cpu *pt);

/* The region that ends at `end` is full: overrun. */
void ptemu_fault_region_full(struct ptemu_cpu *pt, uint64_t end);

/* Whether to lose the next TNT or TIP: drop-packets. */
static inline bool ptemu_fault_drops_packet(struct ptemu_cpu *pt)
{
    return ptemu_has_fault(pt, PTEMU_DROP_PACKETS) &&
           ++pt->encoder.branch_packets % PTEMU_DROP_PERIOD == 0;
}

/* TraceEn is falling, and then an RTIT MSR is about to be read: late-flush. */
void ptemu_fault_stopping(struct ptemu_cpu *pt);
void ptemu_fault_reading(struct ptemu_cpu *pt);

/* The bits that are 0 whatever is written, or whatever they hold: stuck-bits and lost-psb. */
uint64_t ptemu_fault_unwritable_bits(const struct ptemu_cpu *pt, uint32_t msr);
uint64_t ptemu_fault_unreadable_bits(const struct ptemu_cpu *pt, uint32_t msr);

/* OUTPUT_BASE has been written: shared-msrs. */
void ptemu_fault_share_base(const struct ptemu_cpu *pt);

/* RTIT_CTL, or what ignore-filters makes of it. */
uint64_t ptemu_fault_obeyed_ctl(const struct ptemu_cpu *pt);

/* Programs, but for TraceEn, the trace of firmware-tracing. */
void ptemu_fault_program_firmware_trace(struct ptemu_cpu *pt);

/* Supplies an entry of that trace's ToPA table, which is in no RAM. False for other addresses. */
bool ptemu_fault_firmware_entry(const struct ptemu_cpu *pt, uint64_t address, uint64_t *entry);

/* Fills the MSRs as garbage-after-wake does. */
void ptemu_fault_garble_msrs(struct ptemu_cpu *pt);

/* Changes memory as firmware-scribble does. */
void ptemu_fault_scribble(struct ptemu_machine *machine);
