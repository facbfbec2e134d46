/* Running a function inside an NMI on the calling CPU. Interrupts must be off. */
#pragma once

#include "tests/harness/test.h"

/*
 * The NMI is the overflow of a cycles counter if one is free and its PMI is unmasked, and otherwise
 * an interrupt that the CPU sends itself. Returns "counter" or "ipi"; or NULL, with an ERROR.
 */
const char *run_in_nmi(struct test *t, void (*function)(void *context), void *context);

/* For where the APIC cannot be used: an INT instruction enters the NMI handlers. */
void run_in_software_nmi(void (*function)(void *context), void *context);
