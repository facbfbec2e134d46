#include "tools/ptemu/model/profile.h"

#include <string.h>

#include "tools/ptemu/model/arch.h"

enum { FEATURES_EBX_PT = 1 << 25, FEATURES_EDX_HYBRID = 1 << 15 };
enum { E_CORE = 0x20, P_CORE = 0x40, NATIVE_MODEL_ID = 1 };

/* Every core since Broadwell has two ranges, MTCFreq 0, 3, 6 and 9, and PSBFreq 0 to 5. */
#define CORE(ebx, ecx, cyc, type)                                             \
    {                                                                         \
        .features = (ebx), .outputs = (ecx), .ranges = 2, .mtc_freqs = 0x249, \
        .cyc_threshs = (cyc), .psb_freqs = 0x3f, .hybrid_type = (type)        \
    }

const struct ptemu_profile ptemu_profiles[] = {
    {
        .name = "broadwell",
        .description = "single-entry ToPA only; no MTC, CYC or address filter",
        .model = 0x3d,
        .stepping = 4,
        .max_leaf = LEAF_PT,
        .errata = PTEMU_BDM49 | PTEMU_BDM60 | PTEMU_BDM70 | PTEMU_BDM106,
        .core = {.features = 0x01, .outputs = 0x1},
    },
    {
        .name = "skylake",
        .description = "ToPA and single range, timing packets, two address ranges (the default)",
        .model = 0x5e,
        .stepping = 3,
        .max_leaf = LEAF_CRYSTAL,
        .errata = PTEMU_BDM70 | PTEMU_SKL014 | PTEMU_SKL069 | PTEMU_SKL141,
        .core = CORE(0x0f, 0x7, 0x3fff, 0),
    },
    {
        .name = "cometlake",
        .description = "like skylake, without single-range output",
        .model = 0xa5,
        .stepping = 5,
        .max_leaf = LEAF_CRYSTAL,
        .errata = PTEMU_BDM70 | PTEMU_SKL014 | PTEMU_SKL069 | PTEMU_SKL141,
        .core = CORE(0x0f, 0x3, 0x3fff, 0),
    },
    {
        .name = "goldmont",
        .description = "an Atom: packets hold linear addresses",
        .model = 0x5c,
        .stepping = 9,
        .max_leaf = LEAF_CRYSTAL,
        .core = CORE(0x0f, 0x80000007, 0xffff, 0),
    },
    {
        .name = "icelake",
        .description = "like skylake, with fewer cycle thresholds",
        .model = 0x7e,
        .stepping = 5,
        .max_leaf = LEAF_CRYSTAL,
        .errata = PTEMU_BDM70 | PTEMU_SKL014,
        .core = CORE(0x0f, 0x7, 0x1fff, 0),
    },
    {
        .name = "alderlake",
        .description = "PTWRITE, PSB and PMI preservation; even CPUs are P cores, odd ones E cores",
        .model = 0x97,
        .stepping = 2,
        .max_leaf = LEAF_HYBRID,
        .errata = PTEMU_BDM70,
        .core = CORE(0x5f, 0x7, 0x3f, P_CORE),
        .odd_core = CORE(0x5f, 0x80000007, 0x3f, E_CORE),
    },
    {0},
};

const struct ptemu_profile *ptemu_profile_find(const char *name)
{
    for (const struct ptemu_profile *profile = ptemu_profiles; profile->name; profile++)
        if (strcmp(profile->name, name) == 0)
            return profile;
    return NULL;
}

const struct ptemu_core *ptemu_profile_core(const struct ptemu_profile *profile, unsigned cpu)
{
    return cpu % 2 && profile->odd_core.hybrid_type ? &profile->odd_core : &profile->core;
}

bool ptemu_cpuid_concerns(uint32_t leaf)
{
    return leaf == LEAF_FEATURES || leaf == LEAF_PT || leaf == LEAF_CRYSTAL || leaf == LEAF_HYBRID;
}

static struct ptemu_cpuid pt_leaf(const struct ptemu_core *core, uint32_t subleaf)
{
    if (subleaf == 0)
        return (struct ptemu_cpuid){
            .eax = core->ranges != 0, .ebx = core->features, .ecx = core->outputs};
    if (subleaf == 1)
        return (struct ptemu_cpuid){.eax = (uint32_t)core->mtc_freqs << 16 | core->ranges,
                                    .ebx = (uint32_t)core->psb_freqs << 16 | core->cyc_threshs};
    return (struct ptemu_cpuid){0};
}

void ptemu_cpuid_amend(const struct ptemu_core *core, uint32_t leaf, uint32_t subleaf,
                       struct ptemu_cpuid *answer)
{
    if (leaf == LEAF_FEATURES && subleaf == 0) {
        answer->ebx |= FEATURES_EBX_PT;
        answer->edx |= core->hybrid_type ? FEATURES_EDX_HYBRID : 0;
    } else if (leaf == LEAF_PT) {
        *answer = pt_leaf(core, subleaf);
    } else if (leaf == LEAF_CRYSTAL && core->features & HAS_MTC) {
        /* The ratio alone: the TSC's frequency is not the model's to state. */
        *answer = (struct ptemu_cpuid){.eax = 1, .ebx = PTEMU_TSC_PER_CRYSTAL};
    } else if (leaf == LEAF_HYBRID && core->hybrid_type) {
        *answer = (struct ptemu_cpuid){.eax = (uint32_t)core->hybrid_type << 24 | NATIVE_MODEL_ID};
    }
}
