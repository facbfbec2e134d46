#include "drivers/firmware/cpuid_limit.h"

#include "kernel/cpu/msr.h"
#include "kernel/cpu/x86.h"
#include "kernel/log/log.h"
#include "kernel/options/options.h"

#define LIMIT_CPUID BIT(22)

enum { HIGHEST_LIMITED_LEAF = 3 };

static bool was_set;

void cpuid_limit_clear(void)
{
    uint64_t value;

    was_set = cpuid(0, 0).eax <= HIGHEST_LIMITED_LEAF &&
              msr_try_read(MSR_MISC_ENABLE, &value) == NO_FAULT && value & LIMIT_CPUID;
    if (was_set && feature_on(FEATURE_CPUID_LIMIT))
        msr_try_write(MSR_MISC_ENABLE, value & ~LIMIT_CPUID);
}

void cpuid_limit_report(void)
{
    if (was_set)
        log_note("cpuid: firmware set Limit CPUID, which hides Intel PT; it is %s",
                 cpuid(0, 0).eax > HIGHEST_LIMITED_LEAF ? "now cleared" : "still set");
}
