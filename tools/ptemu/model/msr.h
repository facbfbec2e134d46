/* The RTIT MSRs, and the way to those of counter.h and idle.h. The host checks the CPL. */
#pragma once

#include "tools/ptemu/model/cpu.h"

/* Whether the model answers for this MSR. The other functions take no other. */
bool ptemu_msr_concerns(const struct ptemu_cpu *pt, uint32_t msr);

/* Both return false for #GP, and have then changed nothing. */
bool ptemu_msr_read(struct ptemu_cpu *pt, uint32_t msr, uint64_t *value);

/* The CPU is at the WRMSR, and `next_ip` follows it. */
bool ptemu_msr_write(struct ptemu_cpu *pt, uint32_t msr, uint64_t value, uint64_t next_ip);

/* After pt->msr was set directly: gives the bits that this core fixes their values. */
void ptemu_msr_conform(struct ptemu_cpu *pt);
