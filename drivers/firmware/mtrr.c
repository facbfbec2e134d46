#include "drivers/firmware/mtrr.h"

#include "kernel/cpu/msr.h"
#include "kernel/cpu/x86.h"

#define CR0_CACHE_DISABLE BIT(30)
#define CR4_GLOBAL_PAGES BIT(7)

static void flush_caches_and_tlb(void)
{
    flush_caches();
    write_cr3(read_cr3());
}

/* The steps of Intel's manual, volume 3: no cache or TLB may hold a line of the old type. */
bool mtrr_write(const struct mtrr_value *values, size_t count)
{
    uint64_t cr0 = read_cr0(), cr4 = read_cr4(), default_type = 0, seen = 0;
    bool held = true;

    msr_try_read(MTRR_DEFAULT_TYPE, &default_type);
    write_cr0(cr0 | CR0_CACHE_DISABLE);
    write_cr4(cr4 & ~CR4_GLOBAL_PAGES);
    flush_caches_and_tlb();
    msr_try_write(MTRR_DEFAULT_TYPE, default_type & ~MTRR_ENABLE);
    for (size_t i = 0; i < count; i++)
        if (values[i].msr == MTRR_DEFAULT_TYPE)
            default_type = values[i].value;
        else
            msr_try_write(values[i].msr, values[i].value);
    msr_try_write(MTRR_DEFAULT_TYPE, default_type);
    flush_caches_and_tlb();
    write_cr4(cr4);
    write_cr0(cr0);
    for (size_t i = 0; i < count; i++)
        held &= msr_try_read(values[i].msr, &seen) == NO_FAULT && seen == values[i].value;
    return held;
}
