#pragma once

#include "kernel/lib/base.h"

/* The TSC's rate, from CPUID, else the ACPI PM timer, else the RTC. Needs the ACPI tables. */
uint64_t calibrate_tsc_hz(void);
