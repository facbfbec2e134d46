/* What start-up, CPU hotplug and the tick need from the scheduler. */
#pragma once

#include "kernel/cpu/cpu.h"

/* Makes the caller the thread "main", pinned to CPU 0. It keeps the boot stack. */
void scheduler_init(void);

/* Creates the CPU's idle thread. False if memory is short. */
bool scheduler_add_cpu(struct cpu *cpu);

/* For a CPU that starts: calls `function` on its idle stack, which must end in the idle loop. */
NORETURN void scheduler_become_idle(void (*function)(void));
NORETURN void scheduler_idle(void);

/* How idle CPUs wait for an interrupt from now on; NULL for HLT. It runs with interrupts off. */
void scheduler_set_idle_wait(void (*wait)(void));

/* Makes that CPU choose again. */
void scheduler_kick(unsigned index);

/* After a CPU came online: the threads that had to wait elsewhere go back to it. */
void scheduler_recall_threads(void);

/* Ends a time slice. Returns false if the CPU is idle. */
bool scheduler_tick(void);

/* Whether that CPU is running its idle thread. Interrupts must be off. */
bool scheduler_cpu_is_idle(unsigned index);
