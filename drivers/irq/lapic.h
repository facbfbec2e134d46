/* The local APIC, in xAPIC or x2APIC mode: the timer, interrupts to CPUs, and the PMI. */
#pragma once

#include "kernel/lib/base.h"

/* Needs the calibrated clock. */
void lapic_init(void);

uint32_t lapic_id(void);

/* Whether that ID can be addressed. It enters x2APIC mode if it must and can. */
bool lapic_reach(uint32_t apic_id);

void lapic_send_nmi(uint32_t apic_id);

/* Whether that interrupt has been raised on this CPU and not yet taken. */
bool lapic_is_pending(unsigned vector);

/* The performance-monitoring interrupt arrives as an NMI, and each one masks the next. */
void lapic_unmask_pmi(void);

/* Its entry in the local vector table, as that reads now. */
uint32_t lapic_pmi_entry(void);
bool lapic_pmi_is_masked(void);
