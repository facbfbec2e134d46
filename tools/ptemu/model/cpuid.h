/* The CPUID leaves that the emulator answers or changes. */
#pragma once

#include "tools/ptemu/model/cpu.h"

/* Whether ptemu_cpuid_amend() has anything to say about a leaf. */
bool ptemu_cpuid_concerns(uint32_t leaf);

/* Turns the answer of a CPU without Intel PT into this one's. */
void ptemu_cpuid_amend(const struct ptemu_cpu *pt, uint32_t leaf, uint32_t subleaf,
                       struct ptemu_cpuid *answer);
