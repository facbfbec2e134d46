#include "drivers/firmware/machine_check.h"

#include "kernel/cpu/cpu.h"
#include "kernel/cpu/msr.h"
#include "kernel/cpu/x86.h"
#include "kernel/log/finding.h"

#define CPUID1_EDX_MCA BIT(14)
#define STATUS_VALID BIT(63)
#define STATUS_UNCORRECTED BIT(61)
#define STATUS_HAS_MISC BIT(59)
#define STATUS_HAS_ADDRESS BIT(58)

enum { MSR_MCG_CAP = 0x179, MSR_FIRST_BANK = 0x400, BANKS_MAX = 32 };
enum { BANK_STATUS = 1, BANK_ADDRESS, BANK_MISC, BANK_MSRS };

static bool has_banks;

static void poll_bank(unsigned bank, bool after_wake)
{
    uint32_t msrs = MSR_FIRST_BANK + bank * BANK_MSRS;
    struct text details = TEXT(64), subject = TEXT(32);
    struct cpu_set cpus = {0};
    uint64_t status, value;

    if (msr_try_read(msrs + BANK_STATUS, &status) != NO_FAULT || !(status & STATUS_VALID))
        return;
    if (status & STATUS_HAS_ADDRESS && msr_try_read(msrs + BANK_ADDRESS, &value) == NO_FAULT)
        text_add(&details, " address=%#lx", value);
    if (status & STATUS_HAS_MISC && msr_try_read(msrs + BANK_MISC, &value) == NO_FAULT)
        text_add(&details, " misc=%#lx", value);
    text_add(&subject, "bank:%u", bank);
    cpu_set_add(&cpus, this_cpu()->index);
    finding_report(
        &(struct finding){FINDING_MACHINE_CHECK, subject.data, &cpus, true, .after = status},
        "cpu %u: %s machine check %s: bank=%u status=%#lx%s", this_cpu()->index,
        status & STATUS_UNCORRECTED ? "uncorrected" : "corrected",
        after_wake ? "after wake" : "at boot", bank, status, details.data);
    msr_try_write(msrs + BANK_STATUS, 0);
}

void machine_check_poll(bool after_wake)
{
    uint64_t capabilities;

    if (!(cpuid(1, 0).edx & CPUID1_EDX_MCA) || msr_try_read(MSR_MCG_CAP, &capabilities) != NO_FAULT)
        return;
    /* The MSRs after the 32nd bank's are others. */
    for (unsigned bank = 0; bank < MIN(capabilities & UINT8_MAX, (uint64_t)BANKS_MAX); bank++) {
        has_banks = true;
        poll_bank(bank, after_wake);
    }
}

bool machine_check_has_banks(void)
{
    return has_banks;
}
