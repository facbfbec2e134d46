#include "tools/ptemu/model/profile.h"

#include <string.h>

/* Every core after Broadwell has two ranges, MTCFreq 0, 3, 6 and 9, and PSBFreq 0 to 5. */
#define PT(ebx, ecx, cyc_threshs) \
    .pt = {{1, (ebx), (ecx), 0}, {0x02490002, 0x003f0000 | (cyc_threshs), 0, 0}}

enum { QEMU_ADDRESS_SIZES = 0x3028 };

/* The measured MSRs are those of a Core i7-5600U and a Core i7-6700K in VirtualBox's database. */
const struct ptemu_profile ptemu_profiles[] = {
    {
        .name = "broadwell",
        .description = "as measured: single-entry ToPA only; no MTC, CYC or address filter",
        .models = {0x3d, 0x47, 0x4f, 0x56},
        .errata = PTEMU_BDM49 | PTEMU_BDM60 | PTEMU_BDM70 | PTEMU_BDM106,
        .layout = PTEMU_LAYOUT_BROADWELL,
        .core = {.signature = 0x306d4, .address_sizes = 0x3027, .pt = {{0, 0x01, 0x1, 0}}},
        .core.msrs =
            {
                {true, 0x2100, 0x2100, 0xffffffffffffd272},
                {true, 0, 0x7, 0xffffffffffffffc8},
                {true, 0, 0, 0xffffff800000007f},
                {true, 0x7f, 0x70000007f, 0xffffff80},
                {true, 0, 0, 0xffff00000000001f},
            },
    },
    {
        .name = "skylake",
        .description =
            "as measured: ToPA and single range, timing packets, two address ranges (the default)",
        .models = {0x4e, 0x55, 0x5e, 0x8e, 0x9e},
        .errata = PTEMU_BDM70 | PTEMU_SKL014 | PTEMU_SKL069 | PTEMU_SKL141,
        .layout = PTEMU_LAYOUT_SKYLAKE,
        .core = {.signature = 0x506e3, .address_sizes = 0x3027, PT(0x0f, 0x7, 0x3fff)},
        .core.msrs =
            {
                {true, 0, 0, 0xffffffccf887d070},
                {true, 0, 0xf00000007, 0xfffe0000ffffffc8},
                {true, 0, 0, 0xffffff800000007f},
                {true, 0x7f, 0xf0000007f, 0},
                {true, 0, 0, 0xfff},
                {true, 0, 0, 0xffff800000000000},
                {true, 0, 0, 0xffff800000000000},
                {true, 0, 0, 0xffff800000000000},
                {true, 0, 0, 0xffff800000000000},
            },
    },
    {
        .name = "cometlake",
        .description = "as a virtual machine shows it, without the real part's single-range output",
        .models = {0xa5, 0xa6},
        .errata = PTEMU_BDM70 | PTEMU_SKL014 | PTEMU_SKL069 | PTEMU_SKL141,
        .core = {.signature = 0xa0655, .address_sizes = QEMU_ADDRESS_SIZES, PT(0x0f, 0x3, 0x3fff)},
    },
    {
        .name = "goldmont",
        .description = "an Atom: packets hold linear addresses",
        .models = {0x5c, 0x5f},
        .core = {.signature = 0x506c9,
                 .address_sizes = QEMU_ADDRESS_SIZES,
                 PT(0x0f, 0x80000007, 0xffff)},
    },
    {
        .name = "icelake",
        .description = "the features of skylake, with fewer cycle thresholds",
        .models = {0x6a, 0x6c, 0x7d, 0x7e},
        .errata = PTEMU_BDM70 | PTEMU_SKL014,
        .core = {.signature = 0x706e5, .address_sizes = QEMU_ADDRESS_SIZES, PT(0x0f, 0x7, 0x1fff)},
    },
    {
        .name = "alderlake",
        .description = "PTWRITE, PSB and PMI preservation; even CPUs are P cores, odd ones E cores",
        .models = {0x97, 0x9a, 0xb7, 0xba, 0xbf},
        .errata = PTEMU_BDM70,
        .core = {.signature = 0x90672,
                 .hybrid = 0x40000001,
                 .address_sizes = QEMU_ADDRESS_SIZES,
                 PT(0x5f, 0x7, 0x3f)},
        .e_core = 0x20000001,
    },
    {
        .name = "sapphirerapids",
        .description = "a server: alderlake's P core, with 52 physical and 57 linear address bits",
        .models = {0x8f, 0xcf},
        .errata = PTEMU_BDM70,
        .core = {.signature = 0x806f8, .address_sizes = 0x3934, PT(0x5f, 0x7, 0x3f)},
    },
    {
        .name = "lunarlake",
        .description = "like alderlake, and TNT packets can be switched off",
        .models = {0xbd},
        .errata = PTEMU_BDM70,
        .core = {.signature = 0xb06d1,
                 .hybrid = 0x40000003,
                 .address_sizes = 0x302a,
                 PT(0x15f, 0x7, 0x3f)},
        .e_core = 0x20000003,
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

struct ptemu_identity ptemu_identify(uint32_t signature)
{
    return (struct ptemu_identity){
        .family = field(signature, BITS(11, 8)) + field(signature, BITS(27, 20)),
        .model = field(signature, BITS(19, 16)) << 4 | field(signature, BITS(7, 4)),
        .stepping = field(signature, BITS(3, 0)),
    };
}

const struct ptemu_profile *ptemu_profile_of(uint32_t signature)
{
    struct ptemu_identity cpu = ptemu_identify(signature);

    for (const struct ptemu_profile *profile = ptemu_profiles; profile->name; profile++)
        if (cpu.family == 6 && cpu.model &&
            memchr(profile->models, (int)cpu.model, sizeof(profile->models)))
            return profile;
    return NULL;
}

unsigned ptemu_profile_cores(const struct ptemu_profile *profile, struct ptemu_core cores[2])
{
    cores[0] = profile->core;
    if (!cores[0].msrs[0].exists)
        ptemu_core_derive_msrs(&cores[0]);
    if (!profile->e_core)
        return 1;
    cores[1] = cores[0];
    cores[1].hybrid = profile->e_core;
    cores[1].pt[0].ecx |= HAS_LINEAR_IP;
    return 2;
}
