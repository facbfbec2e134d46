/* The MSRs are those of Intel's and AMD's manuals. The chipset's offsets are CHIPSEC's. */
#include "drivers/firmware/registers.h"

#include "drivers/firmware/mtrr.h"
#include "drivers/pci/chipset.h"
#include "kernel/cpu/msr.h"
#include "kernel/options/lists.h"

#define ALL UINT64_MAX
#define LOW UINT32_MAX

enum { EAX, EBX, ECX, EDX };
enum { MTRR_VARIABLE = 0x200, MTRR_PAIRS_MAX = 24 };

/* clang-format off */
#define MSR(kind, needs, number, mask, lock, name, ...) \
    {FINDING_##kind, needs, SPACE_MSR, number, 8, mask, lock, name, __VA_ARGS__ + 0}
#define LEAF(leaf, word, mask, name) \
    {FINDING_CPUID, 0, SPACE_CPUID, CPUID_AT(leaf, word), 4, mask, 0, name, 0}
#define CHIPSET(needs, space, address, size, mask, lock, name, ...) \
    {FINDING_LOCK, needs, SPACE_##space, address, size, mask, lock, name, __VA_ARGS__ + 0}

static const struct register_row table[] = {
    MSR(LOCK, 0, 0x3a, ALL, BIT(0), "IA32_FEATURE_CONTROL"),
    MSR(LOCK, CPU_INTEL, 0x13c, 3, BIT(0), "the AES-NI switch"),
    MSR(LOCK, CPU_INTEL, 0x151, 3, BIT(0), "BIOS_DONE"),
    MSR(LOCK, CPU_INTEL, 0x1f5, ALL, BIT(10), "the mask of SGX's memory, PRMRR"),
    MSR(LOCK, CPU_INTEL, 0x2e7, 1, BIT(0), "the memory configuration lock"),
    MSR(LOCK, CPU_INTEL, 0x4e0, 5, BIT(0), "SMM_FEATURE_CONTROL"),
    MSR(LOCK, CPU_INTEL, 0x982, 3, BIT(0), "memory encryption, IA32_TME_ACTIVATE"),
    MSR(LOCK, CPU_INTEL, 0xc80, BIT(30) | 1, BIT(30), "IA32_DEBUG_INTERFACE"),
    MSR(LOCK, CPU_AMD, 0xc0010015, 1, BIT(0), "the SMM lock in HWCR"),

    MSR(SMRR, CPU_HAS_SMRR, 0x1f2, ALL, 0, "IA32_SMRR_PHYSBASE"),
    MSR(SMRR, CPU_HAS_SMRR, 0x1f3, ALL, 0, "IA32_SMRR_PHYSMASK"),
    MSR(SMRR, CPU_AMD, 0xc0010112, ALL, 0, "SMM's memory range, TSEG", 1),

    MSR(MICROCODE, 0, MSR_BIOS_SIGN_ID, ALL, 0, "the microcode revision"),

    MSR(MTRR, 0, MTRR_DEFAULT_TYPE, ALL, 0, "IA32_MTRR_DEF_TYPE"),
    MSR(MTRR, 0, 0x250, ALL, 0, "a fixed-range MTRR"),
    MSR(MTRR, 0, 0x258, ALL, 0, "a fixed-range MTRR", 1),
    MSR(MTRR, 0, 0x268, ALL, 0, "a fixed-range MTRR", 7),
    MSR(MTRR, 0, MTRR_VARIABLE, ALL, 0, "a variable-range MTRR"), /* as many as the CPU has */

    MSR(POWER, CPU_INTEL, 0xe2, LOW, BIT(15), "the C-state configuration"),
    MSR(POWER, CPU_INTEL, 0xe4, LOW, 0, "the C-states' I/O ports"),
    MSR(POWER, CPU_INTEL, 0x19a, 0x1f, 0, "IA32_CLOCK_MODULATION"),
    MSR(POWER, CPU_INTEL, 0x1a2, LOW, 0, "the temperature target"),
    MSR(POWER, CPU_INTEL, 0x1aa, LOW, 0, "MISC_PWR_MGMT"),
    MSR(POWER, CPU_INTEL, 0x1ad, ALL, 0, "the turbo ratio limits"),
    MSR(POWER, CPU_INTEL, 0x1b0, 0xf, 0, "IA32_ENERGY_PERF_BIAS"),
    MSR(POWER, CPU_INTEL, 0x1fc, LOW, 0, "POWER_CTL"),
    MSR(POWER, CPU_INTEL, 0x601, LOW, BIT(31), "the current limit"),
    MSR(POWER, CPU_INTEL, 0x610, ALL, BIT(63), "the package's power limits"),
    MSR(POWER, CPU_INTEL, 0x638, LOW, BIT(31), "the cores' power limit"),
    MSR(POWER, CPU_INTEL, 0x64b, LOW, BIT(31), "the configurable TDP level"),
    MSR(POWER, CPU_INTEL, 0x64c, LOW, BIT(31), "the turbo activation ratio"),
    MSR(POWER, CPU_INTEL, 0x65c, ALL, BIT(63), "the platform's power limits"),

    /* ptwake itself clears Limit CPUID. */
    MSR(MSR, 0, MSR_MISC_ENABLE, ~BIT(22), 0, "IA32_MISC_ENABLE"),
    MSR(MSR, CPU_INTEL, 0x1a4, 0xff, 0, "the prefetchers' switches"),

    /* OSXSAVE, OSPKE and the APIC's bit only mirror what the kernel has turned on. */
    LEAF(1, EAX, LOW, "the processor's signature in CPUID"),
    LEAF(1, ECX, LOW & ~BIT(27), "CPUID's feature bits"),
    LEAF(1, EDX, LOW & ~BIT(9), "CPUID's feature bits"),
    LEAF(6, EAX, LOW, "CPUID's thermal and power features"),
    LEAF(7, EBX, LOW, "CPUID's extended feature bits"),
    LEAF(7, ECX, LOW & ~BIT(4), "CPUID's extended feature bits"),
    LEAF(7, EDX, LOW, "CPUID's extended feature bits"),
    LEAF(0xa, EAX, LOW, "CPUID's performance counters"),
    LEAF(0x14, EBX, LOW, "CPUID's Intel PT features"),
    LEAF(0x14, ECX, LOW, "CPUID's Intel PT features"),
    LEAF(0x80000001, ECX, LOW, "CPUID's 64-bit feature bits"),
    LEAF(0x80000001, EDX, LOW & ~BIT(9), "CPUID's 64-bit feature bits"),

    CHIPSET(HOST_440FX, HOST, 0x72, 1, 0x58, BIT(4), "SMRAM control"),
    CHIPSET(HOST_Q35, HOST, 0x9d, 1, 0x58, BIT(4), "SMRAM control"),
    CHIPSET(HOST_Q35, HOST, 0x9e, 1, 0x87, 0, "extended SMRAM control"),
    CHIPSET(HOST_SMRAMC, HOST, 0x88, 1, 0x58, BIT(4), "SMRAM control"),
    CHIPSET(HOST_CLIENT, HOST, 0x50, 2, ALL, BIT(0), "graphics control, GGC"),
    CHIPSET(HOST_CLIENT, HOST, 0x58, 4, ALL, BIT(2), "protected audio and video, PAVPC"),
    CHIPSET(HOST_CLIENT, HOST, 0x5c, 4, ALL, BIT(0), "the DMA-protected range, DPR"),
    CHIPSET(HOST_CLIENT, HOST, 0x90, 8, ALL, BIT(0), "the remapped memory's base"),
    CHIPSET(HOST_CLIENT, HOST, 0x98, 8, ALL, BIT(0), "the remapped memory's limit"),
    CHIPSET(HOST_CLIENT, HOST, 0xa0, 8, ALL, BIT(0), "the top of memory, TOM"),
    CHIPSET(HOST_CLIENT, HOST, 0xa8, 8, ALL, BIT(0), "the top of upper memory, TOUUD"),
    CHIPSET(HOST_CLIENT, HOST, 0xb0, 4, ALL, BIT(0), "the graphics memory's base, BDSM"),
    CHIPSET(HOST_CLIENT, HOST, 0xb4, 4, ALL, BIT(0), "the graphics tables' base, BGSM"),
    CHIPSET(HOST_CLIENT, HOST, 0xb8, 4, ALL, BIT(0), "SMM's memory base, TSEGMB"),
    CHIPSET(HOST_CLIENT, HOST, 0xbc, 4, ALL, BIT(0), "the top of low memory, TOLUD"),

    CHIPSET(PCH_RCBA, PCH, PCH_AT(PCH_LPC, 0xdc), 1, 0x23, 0x22, "flash write protection, BIOS_CNTL"),
    CHIPSET(PCH_100 | PCH_300, PCH, PCH_AT(PCH_SPI, 0xdc), 1, 0xa3, 0xa2, "flash write protection, BIOS_CNTL"),
    CHIPSET(PCH_ANY, SPI, 0x04, 2, 0xa000, BIT(15), "the flash configuration lock, FLOCKDN"),
    CHIPSET(PCH_ANY, SPI, 0x50, 4, ALL, 0, "the flash regions' permissions, FRAP"),
    CHIPSET(PCH_RCBA, SPI, 0x74, 4, ALL, BIT(31), "a protected range of the flash", 4),
    CHIPSET(PCH_100 | PCH_300, SPI, 0x84, 4, ALL, BIT(31), "a protected range of the flash", 4),
    CHIPSET(PCH_RCBA, PCH, PCH_AT(PCH_LPC, 0xa0), 2, 0x10, BIT(4), "SMI_LOCK"),
    CHIPSET(PCH_100, PCH, PCH_AT(PCH_PMC, 0xa0), 2, 0x10, BIT(4), "SMI_LOCK"),
    CHIPSET(PCH_300, PMC, 0x1024, 4, 0x10, BIT(4), "SMI_LOCK"),
    CHIPSET(PCH_ANY, PM, 0x30, 4, 0x2001, 0, "the SMI enables, SMI_EN"),
    CHIPSET(PCH_ANY, TCO, 0x08, 2, 0x1000, BIT(12), "TCO_LOCK"),
};
/* clang-format on */

static unsigned registers_in(const struct register_row *row)
{
    uint64_t capabilities = 0;

    if (row->space != SPACE_MSR || row->address != MTRR_VARIABLE)
        return 1 + row->more;
    msr_try_read(MTRR_CAP, &capabilities);
    return 2 * MIN(capabilities & UINT8_MAX, (uint64_t)MTRR_PAIRS_MAX);
}

static struct register_row *find_msr(struct register_row *rows, size_t count, uint32_t number)
{
    for (size_t i = 0; i < count; i++)
        if (rows[i].space == SPACE_MSR && rows[i].address == number)
            return &rows[i];
    return NULL;
}

/* An MSR that the table has already keeps its kind and name, and is compared in every bit. */
static size_t add_audited(struct register_row *rows, size_t count)
{
    struct msr_list list;

    msrs_to_audit(&list);
    for (size_t i = 0; i < list.count; i++) {
        struct register_row *known = find_msr(rows, count, list.msrs[i].number);

        if (known)
            known->mask = ALL;
        else
            rows[count++] =
                (struct register_row)MSR(MSR, 0, list.msrs[i].number, ALL, 0, "an MSR of audit=");
    }
    return count;
}

size_t registers_list(struct register_row rows[REGISTER_ROWS_MAX], unsigned traits)
{
    size_t count = 0;

    for (const struct register_row *row = table; row < table + ARRAY_SIZE(table); row++)
        for (unsigned i = 0; (!row->needs || row->needs & traits) && i < registers_in(row); i++) {
            rows[count] = *row;
            rows[count++].address += row->space == SPACE_MSR ? i : i * row->size;
        }
    return add_audited(rows, count);
}

_Static_assert(ARRAY_SIZE(table) + 2UL * MTRR_PAIRS_MAX + LISTED_MSRS_MAX + 20 <= REGISTER_ROWS_MAX,
               "room for the table, with up to 20 registers in its `more` column");
