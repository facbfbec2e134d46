#include "tests/pt/errata.h"

#include "kernel/lib/string.h"

enum { FAMILY_CORE = 6 };

/* Models of family 6, one a byte. docs/suites/pt.md names the sources. */
#define BROADWELL "\x3d\x47\x4f\x56"
#define SKYLAKE_TO_COMET_LAKE "\x4e\x5e\x55\x8e\x9e\xa5\xa6"
#define ICE_TO_ROCKET_LAKE "\x6a\x6c\x7d\x7e\xa7\xa8"
#define TIGER_TO_RAPTOR_LAKE "\x8c\x8d\x8f\x97\x9a\xb7\xba\xbf\xcf"
#define ATOMS "\x5c\x5f\x7a\x86\x96\x9c\xaf\xb6\xbe\xdd"

static const struct {
    const char *name, *models;
    bool on_all_others; /* every big core since has had it, so it is assumed of new models */
} errata[ERRATA] = {
    [ERRATUM_BDM49] = {"BDM49 (STOP before the region is full)", BROADWELL, false},
    [ERRATUM_BDM60] = {"BDM60 (MODE.Exec, PIP and CBR wait for the next PSB+)", BROADWELL, false},
    [ERRATUM_BDM70] = {"BDM70 (FUP in the PSB+ before a TIP.PGE)", ATOMS, true},
    [ERRATUM_BDM106] = {"BDM106 (#GP at an enable without BranchEn)", BROADWELL, false},
    [ERRATUM_SKL014] = {"SKL014 (no IP in the TIP.PGD of a direct branch)", BROADWELL ATOMS, true},
    [ERRATUM_SKL069] = {"SKL069 (CycThresh 13 acts as 0)", SKYLAKE_TO_COMET_LAKE, false},
    [ERRATUM_SKL141] = {"SKL141 (#GP for bits 11:5 of CR3_MATCH)", SKYLAKE_TO_COMET_LAKE, false},
    [ERRATUM_SKL171] = {"SKL171 (rarely, the trace ends at a change of ToPA entry)",
                        SKYLAKE_TO_COMET_LAKE, false},
    [ERRATUM_SKL181] = {"SKL181, SKL049, ADL031 (rarely, a CYC packet is cut short)",
                        SKYLAKE_TO_COMET_LAKE ICE_TO_ROCKET_LAKE TIGER_TO_RAPTOR_LAKE, false},
    [ERRATUM_TGL052] = {"TGL052, ADL037, RPL017 (wrong data in a single range above 4 KiB)",
                        TIGER_TO_RAPTOR_LAKE, false},
};

const char *erratum_name(enum erratum erratum)
{
    return errata[erratum].name;
}

bool erratum_affects(enum erratum erratum, unsigned family, unsigned model)
{
    bool listed = family == FAMILY_CORE && model && strchr(errata[erratum].models, (char)model);

    return listed != errata[erratum].on_all_others;
}
