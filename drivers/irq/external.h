/* The 8259 PICs and the I/O APICs. ptwake takes no device interrupt, so it keeps them masked. */
#pragma once

#include "kernel/lib/base.h"

/* Needs the ACPI tables. Call it before lapic_init(), so that it also resumes first. */
void external_irqs_init(void);

/* Sends the RTC's interrupt to the calling CPU as VECTOR_RTC, or masks it. False if it cannot. */
bool external_irq_route_rtc(bool on);
