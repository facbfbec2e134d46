#include "tests/harness/pt/errata.h"

#include "kernel/lib/string.h"

enum { FAMILY_CORE = 6 };

/* Models of family 6, one a byte. docs/suites/pt.md names the sources. */
#define BROADWELL "\x3d\x47\x4f\x56"
#define SKYLAKE "\x4e\x5e"
#define SKYLAKE_TO_COMET_LAKE SKYLAKE "\x55\x8e\x9e\xa5\xa6"
#define CANNON_TO_ROCKET_LAKE "\x66\x6a\x6c\x7d\x7e\xa7\xa8"
#define TIGER_LAKE "\x8c\x8d"
#define ALDER_TO_EMERALD_RAPIDS "\x8f\x97\x9a\xb7\xba\xbf\xcf"
#define APOLLO_LAKE "\x5c"
#define GOLDMONT APOLLO_LAKE "\x5f"
#define GOLDMONT_TO_TREMONT GOLDMONT "\x7a\x86\x96\x9c"
#define ATOMS GOLDMONT_TO_TREMONT "\xaf\xb6\xbe\xdd"

static const struct {
    const char *name;
    const char *on;       /* the models that have it */
    const char *not_on;   /* or those that do not, if it is assumed of every new model */
    const char *measured; /* the models on which it was seen */
} errata[ERRATA] = {
    [ERRATUM_BDM49] = {"BDM49 (STOP before the region is full)", .on = BROADWELL},
    [ERRATUM_BDM60] = {"BDM60 (MODE.Exec, PIP and CBR wait for the next PSB+)", .on = BROADWELL},
    [ERRATUM_BDM70] = {"BDM70 (FUP in the PSB+ before a TIP.PGE)", .not_on = ATOMS,
                       .measured = BROADWELL SKYLAKE},
    [ERRATUM_BDM106] = {"BDM106 (BranchEn must be set)", .on = BROADWELL, .measured = BROADWELL},
    [ERRATUM_SKL014] = {"SKL014 (no IP in the TIP.PGD of a direct branch)",
                        .on = SKYLAKE_TO_COMET_LAKE CANNON_TO_ROCKET_LAKE TIGER_LAKE},
    [ERRATUM_SKL069] = {"SKL069 (CycThresh 13 acts as 0)", .on = SKYLAKE_TO_COMET_LAKE},
    [ERRATUM_SKL141] = {"SKL141 (#GP for bits 11:5 of CR3_MATCH)", .on = SKYLAKE_TO_COMET_LAKE,
                        .measured = SKYLAKE},
    [ERRATUM_SKL171] = {"SKL171 (rarely, the trace ends at a change of ToPA entry)",
                        .on = SKYLAKE_TO_COMET_LAKE},
    [ERRATUM_SKL181] = {"SKL181, SKL049, ADL031 (rarely, a CYC packet is cut short)",
                        .on = SKYLAKE_TO_COMET_LAKE CANNON_TO_ROCKET_LAKE TIGER_LAKE
                            ALDER_TO_EMERALD_RAPIDS},
    [ERRATUM_TGL052] = {"TGL052, ADL037, RPL017 (wrong data in a single range above 4 KiB)",
                        .not_on = BROADWELL SKYLAKE_TO_COMET_LAKE CANNON_TO_ROCKET_LAKE
                            GOLDMONT_TO_TREMONT},
    [ERRATUM_NLIP] = {"NLIP (a FUP holds the next address)", .on = GOLDMONT,
                      .measured = APOLLO_LAKE},
};

const char *erratum_name(enum erratum erratum)
{
    return errata[erratum].name;
}

static bool lists(const char *models, unsigned family, unsigned model)
{
    return models && family == FAMILY_CORE && model && strchr(models, (char)model);
}

bool erratum_affects(enum erratum erratum, unsigned family, unsigned model)
{
    if (errata[erratum].not_on)
        return !lists(errata[erratum].not_on, family, model);
    return lists(errata[erratum].on, family, model);
}

bool erratum_is_measured(enum erratum erratum, unsigned family, unsigned model)
{
    return lists(errata[erratum].measured, family, model);
}
