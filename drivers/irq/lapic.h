/* The local APIC, in xAPIC or x2APIC mode: the tick, interrupts to itself, and the PMI. */
#pragma once

#include "kernel/lib/base.h"

/* Needs the calibrated clock. */
void lapic_init(void);

uint32_t lapic_id(void);
void lapic_send_nmi(uint32_t apic_id);

/* The performance-monitoring interrupt arrives as an NMI, and each one masks the next. */
void lapic_unmask_pmi(void);
