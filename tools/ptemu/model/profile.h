/* The CPUs that the emulator can be, with the CPUID values of the real ones. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* TSC ticks per tick of the crystal clock, which drives MTC and TMA. */
enum { PTEMU_TSC_PER_CRYSTAL = 100 };

enum ptemu_erratum {
    PTEMU_BDM70 = 1,   /* the PSB+ before a TIP.PGE holds MODE.Exec and FUP */
    PTEMU_BDM106 = 2,  /* enabling without BranchEn raises #GP */
    PTEMU_SKL014 = 4,  /* a direct branch out of a filter range leaves a TIP.PGD with no IP */
    PTEMU_BDM49 = 8,   /* STOP comes before the region is full */
    PTEMU_BDM60 = 16,  /* a write to CR3 sends no PIP */
    PTEMU_SKL069 = 32, /* CycThresh 13 acts as 0 */
    PTEMU_SKL141 = 64, /* bits 11:5 of CR3_MATCH are reserved */
};

/* What one kind of core reports. */
struct ptemu_core {
    uint32_t features; /* CPUID.(0x14,0):EBX */
    uint32_t outputs;  /* CPUID.(0x14,0):ECX */
    uint8_t ranges;    /* CPUID.(0x14,1), from here on */
    uint16_t mtc_freqs;
    uint16_t cyc_threshs;
    uint16_t psb_freqs;
    uint8_t hybrid_type; /* CPUID.0x1A:EAX[31:24]; 0 if all cores are alike */
};

struct ptemu_profile {
    const char *name;
    const char *description;
    uint8_t model; /* of family 6 */
    uint8_t stepping;
    uint8_t max_leaf;
    unsigned errata; /* enum ptemu_erratum */
    struct ptemu_core core;
    struct ptemu_core odd_core; /* of CPUs 1, 3, 5 and so on, if it has a hybrid_type */
};

struct ptemu_cpuid {
    uint32_t eax, ebx, ecx, edx;
};

/* Ends with a NULL name. */
extern const struct ptemu_profile ptemu_profiles[];

#define PTEMU_DEFAULT_PROFILE "skylake"

/* NULL if there is none of that name. */
const struct ptemu_profile *ptemu_profile_find(const char *name);

const struct ptemu_core *ptemu_profile_core(const struct ptemu_profile *profile, unsigned cpu);

/* Whether ptemu_cpuid_amend() has anything to say about a leaf. */
bool ptemu_cpuid_concerns(uint32_t leaf);

/* Turns the answer of a CPU without Intel PT into that of `core`. */
void ptemu_cpuid_amend(const struct ptemu_core *core, uint32_t leaf, uint32_t subleaf,
                       struct ptemu_cpuid *answer);
