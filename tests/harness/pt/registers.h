/* The first witness: the trace registers, read straight from the CPU. */
#pragma once

#include "drivers/pt/registers.h"
#include "kernel/cpu/msr.h"
#include "tests/harness/memory/watch.h"

struct pt_registers {
    uint64_t ctl, status, base, mask_ptrs;
    uint64_t first_mask_ptrs; /* from registers_freeze(): as it read just after TraceEn fell */
};

/* The output registers are exact only if TraceEn is clear. */
static inline struct pt_registers registers_read(void)
{
    return (struct pt_registers){
        .ctl = msr_read(IA32_RTIT_CTL),
        .status = msr_read(IA32_RTIT_STATUS),
        .base = msr_read(IA32_RTIT_OUTPUT_BASE),
        .mask_ptrs = msr_read(IA32_RTIT_OUTPUT_MASK_PTRS),
    };
}

/*
 * Clears TraceEn behind the driver's back, and gives exact registers with CTL as it was. Until
 * registers_thaw(), a witness can work without being traced. Interrupts must be off.
 */
struct pt_registers registers_freeze(void);
void registers_thaw(const struct pt_registers *frozen);

/* One CPU's trace buffer, as the watch gave it out: regions of equal size. */
struct ring {
    const struct watch *watch;
    const struct span *regions;
    size_t region_count;
    bool topa;
};

/*
 * Where in the ring the next byte would go. False if the registers lead anywhere else. It reads
 * the tables itself, and only tables that the watch knows.
 */
bool registers_locate(const struct pt_registers *registers, const struct ring *ring,
                      uint64_t *position);

/* Moves the output to `position`, as if the trace had got there. TraceEn must be clear. */
void registers_move_to(const struct ring *ring, uint64_t position);

/* Takes INT out of the ring's ToPA entries, until the driver puts it back. TraceEn must be clear.
 */
void registers_silence_pmi(const struct ring *ring);

/* For a reason: "STATUS=... CTL=... OUTPUT_BASE=... OUTPUT_MASK_PTRS=...", with bits by name. */
#define REGISTERS_TEXT(registers) registers_text(TEXT(REGISTERS_TEXT_MAX), registers)
enum { REGISTERS_TEXT_MAX = 320 };
const char *registers_text(struct text text, const struct pt_registers *registers);

void registers_log(const char *when, unsigned cpu, const struct pt_registers *registers);
