/*
 * Architectural performance monitoring, version 2, with the cycles event alone. Without
 * `counter=on` only the global status is left, for the ToPA PMI.
 */
#pragma once

#include "tools/ptemu/model/cpu.h"

/* 0 without `counter=on`. */
unsigned ptemu_counter_count(const struct ptemu_cpu *pt);

/* Whether the counters answer for this MSR. The next two functions take no other. */
bool ptemu_counter_concerns(const struct ptemu_cpu *pt, uint32_t msr);
uint64_t ptemu_counter_read(const struct ptemu_cpu *pt, uint32_t msr);

/* Returns false for #GP, and has then changed nothing. */
bool ptemu_counter_write(struct ptemu_cpu *pt, uint32_t msr, uint64_t value);

/* The CPU spends `cycles` at this privilege level. Needed only while pt->counting is set. */
void ptemu_counter_run(struct ptemu_cpu *pt, unsigned cpl, unsigned cycles);

/* Gives the MSRs the values with which firmware hands the CPU over. */
void ptemu_counter_reset(struct ptemu_cpu *pt);
