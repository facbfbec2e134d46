#pragma once

#include "kernel/lib/base.h"

/* Reads ACPI's PM timer. The ACPI driver sets it, if the machine has one. */
extern uint32_t (*calibrate_pm_timer)(void);

/* The TSC's rate, from CPUID, else the PM timer, else the RTC. */
uint64_t calibrate_tsc_hz(void);
