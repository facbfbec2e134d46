/* The registers of architectural performance monitoring, named as in the SDM, volume 3B. */
#pragma once

#include "kernel/lib/base.h"

#define IA32_PMC(n) (0xc1 + (n))
#define IA32_PERFEVTSEL(n) (0x186 + (n))
#define IA32_PERF_GLOBAL_STATUS 0x38e
#define IA32_PERF_GLOBAL_CTRL 0x38f
#define IA32_PERF_GLOBAL_STATUS_RESET 0x390
#define IA32_DS_AREA 0x600

#define PERFEVTSEL_EVENT UINT64_C(0xff)
#define PERFEVTSEL_CYCLES UINT64_C(0x3c)
#define PERFEVTSEL_USR BIT(16)
#define PERFEVTSEL_OS BIT(17)
#define PERFEVTSEL_INT BIT(20)
#define PERFEVTSEL_EN BIT(22)
