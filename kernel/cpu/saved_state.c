#include "kernel/cpu/saved_state.h"

#include "kernel/cpu/cpu.h"
#include "kernel/cpu/msr.h"
#include "kernel/lib/text.h"
#include "kernel/log/finding.h"

/*
 * In the order of restoring. MISC_ENABLE can hide the NX feature, so it precedes EFER, and both
 * precede the page tables that use NX. The GS base comes back with the descriptor tables.
 */
static const uint32_t saved_msrs[] = {
    MSR_MISC_ENABLE, MSR_EFER,  MSR_PAT,     MSR_STAR,           MSR_LSTAR,
    MSR_CSTAR,       MSR_FMASK, MSR_FS_BASE, MSR_KERNEL_GS_BASE, MSR_TSC_AUX,
};

/* In the kernel's image, which is all that the trampoline's page tables are sure to map. */
static struct {
    struct cpu *cpu;
    uint64_t cr0, cr2, cr3, cr4, cr8;
    uint64_t dr0, dr1, dr2, dr3, dr6, dr7;
    struct {
        bool present;
        uint64_t value, at_wake;
    } msrs[ARRAY_SIZE(saved_msrs)];
    _Alignas(16) uint8_t fpu[512]; /* XSAVE is never enabled, so FXSAVE covers everything */
} saved;

bool call_until_wake(void (*enter)(void *context), void *context);

static void save(void)
{
    saved.cpu = this_cpu();
    saved.cr0 = read_cr0();
    saved.cr2 = read_cr2();
    saved.cr3 = read_cr3();
    saved.cr4 = read_cr4();
    saved.cr8 = read_cr8();
    saved.dr0 = read_dr0();
    saved.dr1 = read_dr1();
    saved.dr2 = read_dr2();
    saved.dr3 = read_dr3();
    saved.dr6 = read_dr6();
    saved.dr7 = read_dr7();
    for (size_t i = 0; i < ARRAY_SIZE(saved_msrs); i++)
        saved.msrs[i].present = msr_try_read(saved_msrs[i], &saved.msrs[i].value) == NO_FAULT;
    __asm__ volatile("fxsave64 %0" : "=m"(saved.fpu));
}

/* Called by wake_entry.asm, on a stack of its own and the boot page tables. */
void cpu_restore_state(void)
{
    uint32_t refused = 0;

    cpu_load_tables(saved.cpu);
    for (size_t i = 0; i < ARRAY_SIZE(saved_msrs); i++) {
        if (!saved.msrs[i].present)
            continue;
        msr_try_read(saved_msrs[i], &saved.msrs[i].at_wake);
        if (msr_try_write(saved_msrs[i], saved.msrs[i].value) != NO_FAULT)
            refused = saved_msrs[i];
    }
    write_cr4(saved.cr4);
    write_cr3(saved.cr3);
    write_cr2(saved.cr2);
    write_cr0(saved.cr0);
    write_cr8(saved.cr8);
    write_dr0(saved.dr0);
    write_dr1(saved.dr1);
    write_dr2(saved.dr2);
    write_dr3(saved.dr3);
    write_dr6(saved.dr6);
    write_dr7(saved.dr7);
    __asm__ volatile("fxrstor64 %0" : : "m"(saved.fpu));
    if (!refused)
        return;

    struct text subject = TEXT(32);

    text_add(&subject, "msr:%#x", refused);
    FINDING(FINDING_MSR, subject.data, "after wake, MSR %#x refuses the value that it had before",
            refused);
}

bool cpu_sleep(void (*enter)(void *context), void *context)
{
    save();
    return call_until_wake(enter, context);
}

bool cpu_msr_at_wake(uint32_t msr, uint64_t *value)
{
    for (size_t i = 0; i < ARRAY_SIZE(saved_msrs); i++)
        if (saved_msrs[i] == msr && saved.msrs[i].present) {
            *value = saved.msrs[i].at_wake;
            return true;
        }
    return false;
}
