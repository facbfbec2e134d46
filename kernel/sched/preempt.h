/* Keeping a thread on its CPU while interrupts stay on. The calls nest. */
#pragma once

#include "kernel/cpu/cpu.h"

/* Gives way to a thread that is due, unless preemption or interrupts are off. */
void preempt_if_due(void);

/* For the end of an interrupt or system call, with interrupts off. */
void preempt_after_interrupt(void);

/* One instruction, so the thread cannot move between finding the count and changing it. */
static inline void preempt_disable(void)
{
    __asm__ volatile("incl %%gs:%c0" : : "i"(offsetof(struct cpu, preempt_count)) : "memory");
}

static inline void preempt_enable(void)
{
    __asm__ volatile("decl %%gs:%c0" : : "i"(offsetof(struct cpu, preempt_count)) : "memory");
    preempt_if_due();
}
