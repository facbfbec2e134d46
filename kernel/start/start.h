/* The stages of the start-up list in main.c. Only this folder of the kernel names drivers. */
#pragma once

#include "kernel/boot_info.h"

/* Joins the syscore chain. Call it first, so that consoles are the last to stop. */
void console_init(void);

/* The consoles that need no memory mapped, and then the rest. */
void start_early_consoles(const struct boot_info *boot);
void start_mapped_consoles(const struct boot_info *boot);

/* Does not return if the last boot left an image that can be restored. */
void start_from_hibernation(const struct boot_info *boot);

void start_firmware_tables(const struct boot_info *boot);

/* The clock and the boot CPU's interrupts, which it leaves enabled. */
void start_interrupts(void);

/* AML, and the devices that sleep depends on. */
void start_platform(void);

/* Consoles that firmware's tables name, and the record that outlives the run. */
void start_late_output(const struct boot_info *boot);

/* Last, since each CPU that comes online runs the drivers' per-CPU callbacks. */
void start_other_cpus(void);
