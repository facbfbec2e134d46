/* The CPUs that the MADT lists. */
#pragma once

#include "kernel/lib/base.h"

/* Each enabled one, once, in firmware's order. IDs have gaps, and the first need not be 0. */
void acpi_for_each_processor(void (*visit)(uint32_t apic_id, void *context), void *context);
