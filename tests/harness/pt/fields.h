/* The trace MSRs and their fields, by the SDM's names. Needs no hardware. */
#pragma once

#include "drivers/pt/registers.h"
#include "kernel/lib/text.h"

enum { ADDRESS_RANGES_MAX = 4, TRACE_MSRS = 5 + 2 * ADDRESS_RANGES_MAX, REGISTER_TEXT_MAX = 320 };

/* All that any CPU has. CTL is first, since no other can be written while it has TraceEn. */
extern const struct trace_msr {
    const char *name;
    uint32_t number;
} trace_msrs[TRACE_MSRS];

const char *trace_msr_name(uint32_t msr);

/* A string that lasts until the block ends, such as "STATUS=0x10 (Error)". */
#define REGISTER_TEXT(msr, value) register_text(TEXT(REGISTER_TEXT_MAX), msr, value)
const char *register_text(struct text text, uint32_t msr, uint64_t value);
