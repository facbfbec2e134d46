#include "tests/harness/pt/reset.h"

#include "drivers/pt/registers.h"
#include "kernel/cpu/msr.h"

enum { MOST_ADDRESS_RANGES = 4 };

/* A write to an MSR that the CPU lacks faults, and is passed over. */
void trace_msrs_reset(void)
{
    msr_try_write(IA32_RTIT_CTL, 0); /* first, since no other can be written while TraceEn is set */
    msr_try_write(IA32_RTIT_STATUS, 0);
    msr_try_write(IA32_RTIT_OUTPUT_BASE, 0);
    msr_try_write(IA32_RTIT_OUTPUT_MASK_PTRS, RTIT_MASK_RESET);
    msr_try_write(IA32_RTIT_CR3_MATCH, 0);
    for (unsigned n = 0; n < MOST_ADDRESS_RANGES; n++) {
        msr_try_write(IA32_RTIT_ADDR_A(n), 0);
        msr_try_write(IA32_RTIT_ADDR_B(n), 0);
    }
}
