/* The CPUs that the emulator can be. docs/reference/emulator.md says what is measured of each. */
#pragma once

#include "tools/ptemu/model/core.h"

enum ptemu_erratum {
    PTEMU_BDM70 = 1,   /* the PSB+ before a TIP.PGE holds MODE.Exec and FUP */
    PTEMU_BDM106 = 2,  /* enabling without BranchEn raises #GP */
    PTEMU_SKL014 = 4,  /* a direct branch out of a filter range leaves a TIP.PGD with no IP */
    PTEMU_BDM49 = 8,   /* STOP comes before the region is full */
    PTEMU_BDM60 = 16,  /* a write to CR3 sends no PIP */
    PTEMU_SKL069 = 32, /* CycThresh 13 acts as 0 */
    PTEMU_SKL141 = 64, /* bits 11:5 of CR3_MATCH are reserved */
};

/* Whose traces the order of packets, and the PADs between them, imitate. */
enum ptemu_layout { PTEMU_LAYOUT_PACKED, PTEMU_LAYOUT_BROADWELL, PTEMU_LAYOUT_SKYLAKE };

struct ptemu_profile {
    const char *name;
    const char *description;
    uint8_t models[8]; /* of family 6, that this profile stands for */
    unsigned errata;   /* enum ptemu_erratum */
    enum ptemu_layout layout;
    struct ptemu_core core; /* its `msrs` are empty unless they were measured */
    uint32_t e_core;        /* CPUID.0x1A:EAX of CPUs 1, 3, 5 and so on, if it is a hybrid */
};

/* Ends with a NULL name. */
extern const struct ptemu_profile ptemu_profiles[];

#define PTEMU_DEFAULT_PROFILE "skylake"

/* Both return NULL if there is none. */
const struct ptemu_profile *ptemu_profile_find(const char *name);
const struct ptemu_profile *ptemu_profile_of(uint32_t signature);

/* Writes out the profile's kinds of core in full, and returns their number. */
unsigned ptemu_profile_cores(const struct ptemu_profile *profile, struct ptemu_core cores[2]);

/* The parts of CPUID.1:EAX. */
struct ptemu_identity {
    unsigned family, model, stepping;
};

struct ptemu_identity ptemu_identify(uint32_t signature);
