/* The memory-type range registers. A CPU whose MTRRs firmware forgot runs without its caches. */
#pragma once

#include "kernel/lib/base.h"

enum { MTRR_CAP = 0xfe, MTRR_DEFAULT_TYPE = 0x2ff };
#define MTRR_ENABLE BIT(11)

struct mtrr_value {
    uint32_t msr;
    uint64_t value;
};

/* On the calling CPU, with interrupts off. True if each then reads as it was written. */
bool mtrr_write(const struct mtrr_value *values, size_t count);
