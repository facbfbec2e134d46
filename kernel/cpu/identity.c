#include "kernel/cpu/identity.h"

#include "kernel/cpu/msr.h"
#include "kernel/cpu/x86.h"
#include "kernel/lib/string.h"

#define LEAF_HYPERVISOR 0x40000000
#define LEAF_BRAND 0x80000002
#define CPUID1_ECX_HYPERVISOR BIT(31)

/* CPUID leaf 1 loads the revision into the MSR, which is to be zeroed first. */
static uint32_t read_microcode(void)
{
    uint64_t signature = 0;

    msr_try_write(MSR_BIOS_SIGN_ID, 0);
    cpuid(1, 0);
    msr_try_read(MSR_BIOS_SIGN_ID, &signature);
    return signature >> 32;
}

void cpu_identify(struct cpu_identity *identity)
{
    struct cpuid vendor = cpuid(0, 0), version = cpuid(1, 0);
    unsigned family = version.eax >> 8 & 0xf;

    *identity = (struct cpu_identity){
        .family = family + (family == 0xf ? version.eax >> 20 & 0xff : 0),
        .model = (version.eax >> 4 & 0xf) | (version.eax >> 12 & 0xf0),
        .stepping = version.eax & 0xf,
        .microcode = read_microcode(),
        .virtualized = version.ecx & CPUID1_ECX_HYPERVISOR,
    };
    memcpy(identity->vendor, (uint32_t[]){vendor.ebx, vendor.edx, vendor.ecx}, 12);
    for (size_t i = 0; i < 3; i++) {
        struct cpuid part = cpuid(LEAF_BRAND + i, 0);

        memcpy(identity->brand + i * sizeof(part), &part, sizeof(part));
    }
    if (identity->virtualized) {
        struct cpuid name = cpuid_unchecked(LEAF_HYPERVISOR, 0);

        memcpy(identity->hypervisor, (uint32_t[]){name.ebx, name.ecx, name.edx}, 12);
    }
}
