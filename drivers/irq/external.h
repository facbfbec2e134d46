/* The 8259 PICs and the I/O APICs. ptwake takes no device interrupt, so it keeps them masked. */
#pragma once

/* Needs the ACPI tables. Call it before lapic_init(), so that it also resumes first. */
void external_irqs_init(void);
