/* The C-states that MWAIT enters, and their residency counters. Only with `c-states=on`. */
#pragma once

#include "tools/ptemu/model/cpu.h"

/* CPUID.5:EDX, the number of substates of each MWAIT state, as on a Core i7-5600U. */
enum { PTEMU_MWAIT_SUBSTATES = 0x11142120, PTEMU_MONITOR_BYTES = 64 };

/* Whether this MSR is a residency counter. They can only be read. */
bool ptemu_idle_concerns(const struct ptemu_cpu *pt, uint32_t msr);
uint64_t ptemu_idle_read(const struct ptemu_cpu *pt, uint32_t msr);

/* The CPU begins to wait with this hint in EAX, and then stops. */
void ptemu_idle_enter(struct ptemu_cpu *pt, uint32_t hint);
void ptemu_idle_leave(struct ptemu_cpu *pt);
