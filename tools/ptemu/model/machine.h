/* Power events, which concern every CPU. No CPU may run during any but ptemu_machine_exit(). */
#pragma once

#include "tools/ptemu/model/cpu.h"

/* Starts the log. The caller has set `host`, `options`, `log` and `max_cpus`. */
void ptemu_machine_begin(struct ptemu_machine *machine);

/* Powers a CPU on, at the reset vector. `pt` is zeroed, or was this CPU before. */
void ptemu_machine_add_cpu(struct ptemu_machine *machine, struct ptemu_cpu *pt, unsigned index);

/* The CPUs that the machine starts with have been added. After S4, this counts as a wake. */
void ptemu_machine_power_on(struct ptemu_machine *machine);

void ptemu_machine_sleep(struct ptemu_machine *machine);
void ptemu_machine_wake(struct ptemu_machine *machine);

/* A reset that is not a wake. It is cold if the machine was asleep. */
void ptemu_machine_reset(struct ptemu_machine *machine, bool cold);

/* One CPU's trace unit loses power. Unlike the rest, this may come while other CPUs run. */
void ptemu_machine_lose_trace(struct ptemu_cpu *pt);

/* Completes the log. */
void ptemu_machine_exit(struct ptemu_machine *machine);
