/* wrmsr=: a lab's own writes, made on each CPU at boot and after each wake. */
#pragma once

/* Makes the boot CPU's writes, and has them made on every CPU that starts or wakes from now on. */
void msr_writes_start(void);

/* Call it once all CPUs have started. A write that faulted ends the run, as a bad option. */
void msr_writes_check(void);
