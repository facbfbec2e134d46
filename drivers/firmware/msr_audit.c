#include "drivers/firmware/msr_audit.h"

#include "kernel/cpu/msr.h"
#include "kernel/cpu/x86.h"
#include "kernel/log/log.h"

enum { FEATURE_CONTROL = 0x3a, FEATURE_CONTROL_LOCK = 1 };
enum { MTRR_CAP = 0xfe, MTRR_FIRST_VARIABLE = 0x200, MTRR_DEFAULT = 0x2ff };
enum { MTRR_CAP_FIXED = 1 << 8, MTRR_PAIRS_MAX = 24 };

static bool read_register(uint32_t number, uint64_t *value)
{
    /* CPUID leaf 1 loads the revision into the MSR, which is to be zeroed first. */
    if (number == MSR_BIOS_SIGN_ID) {
        msr_try_write(number, 0);
        cpuid(1, 0);
    }
    return msr_try_read(number, value) == NO_FAULT;
}

static void add(struct msr_audit *audit, uint32_t number, const char *name)
{
    uint64_t value;

    if (audit->count < AUDITED_MSRS_MAX && read_register(number, &value))
        audit->msrs[audit->count++] = (struct audited_msr){number, name, value, value};
}

static void add_mtrrs(struct msr_audit *audit)
{
    static const uint16_t fixed[] = {0x250, 0x258, 0x259, 0x268, 0x269, 0x26a,
                                     0x26b, 0x26c, 0x26d, 0x26e, 0x26f};
    uint64_t capabilities;

    if (!read_register(MTRR_CAP, &capabilities))
        return;
    add(audit, MTRR_DEFAULT, "IA32_MTRR_DEF_TYPE");
    for (size_t i = 0; capabilities & MTRR_CAP_FIXED && i < ARRAY_SIZE(fixed); i++)
        add(audit, fixed[i], "a fixed-range MTRR");
    for (unsigned i = 0; i < 2 * MIN(capabilities & UINT8_MAX, (uint64_t)MTRR_PAIRS_MAX); i++)
        add(audit, MTRR_FIRST_VARIABLE + i, i % 2 ? "IA32_MTRR_PHYSMASK" : "IA32_MTRR_PHYSBASE");
}

void msr_audit_begin(struct msr_audit *audit)
{
    add(audit, FEATURE_CONTROL, "IA32_FEATURE_CONTROL");
    add(audit, MSR_BIOS_SIGN_ID, "the microcode revision");
    add(audit, MSR_MISC_ENABLE, "IA32_MISC_ENABLE");
    add_mtrrs(audit);
}

static void report(const struct audited_msr *msr, unsigned cpu)
{
    bool unlocked =
        msr->number == FEATURE_CONTROL && msr->at_boot & ~msr->latest & FEATURE_CONTROL_LOCK;

    log_finding("cpu %u: firmware %s %s (MSR %#x) after wake: %#lx at boot, now %#lx", cpu,
                unlocked ? "left the lock open in" : "changed", msr->name, msr->number,
                msr->at_boot, msr->latest);
}

unsigned msr_audit_check(struct msr_audit *audit, unsigned cpu, const uint64_t *misc_enable)
{
    unsigned changed = 0;

    for (struct audited_msr *msr = audit->msrs; msr < audit->msrs + audit->count; msr++) {
        uint64_t previous = msr->latest;

        if (msr->number == MSR_MISC_ENABLE && misc_enable)
            msr->latest = *misc_enable;
        else if (!read_register(msr->number, &msr->latest))
            msr->latest = 0; /* some exist only with a microcode patch, which S3 can lose */
        if (msr->latest == msr->at_boot)
            continue;
        changed++;
        if (msr->latest != previous)
            report(msr, cpu);
    }
    return changed;
}
