/* Registers that firmware sets at boot, and must set the same way again at each wake. */
#pragma once

#include "kernel/lib/base.h"

enum { AUDITED_MSRS_MAX = 64 };

/* One CPU's. It starts as zeros. */
struct msr_audit {
    size_t count;
    struct audited_msr {
        uint32_t number;
        const char *name;
        uint64_t at_boot, latest;
    } msrs[AUDITED_MSRS_MAX];
};

/* Records the calling CPU's values. A register that faults is left out. */
void msr_audit_begin(struct msr_audit *audit);

/*
 * Returns how many now differ from their values at boot. Each is a finding, unless it was the same
 * at the previous check. `misc_enable` is what firmware left there before the kernel restored it,
 * or NULL to read it.
 */
unsigned msr_audit_check(struct msr_audit *audit, unsigned cpu, const uint64_t *misc_enable);
