#include "tests/pt/errata.h"

#include "kernel/lib/string.h"

enum { FAMILY_CORE = 6 };

/* Models are of family 6, one a byte. */
static const struct {
    const char *name, *models;
    bool on_all_others;
} errata[ERRATA] = {
    /* Known on every big core so far, and so assumed of new models. These have only small ones. */
    [ERRATUM_BDM70] = {"BDM70 (FUP in the PSB+ before a TIP.PGE)", "\x5c\x5f\x7a\x86\x96\x9c",
                       true},
    [ERRATUM_BDM106] = {"BDM106 (#GP at an enable without BranchEn)", "\x3d\x47\x4f\x56", false},
    [ERRATUM_SKL014] = {"SKL014 (no IP in the TIP.PGD of a direct branch)",
                        "\x4e\x5e\x8e\x9e\xa5\xa6\x55\x66\x6a\x6c\x7d\x7e\x8c\x8d\xa7\xa8", false},
    [ERRATUM_TGL052] = {"TGL052, ADL037, RPL017 (wrong data in a single range above 4 KiB)",
                        "\x8c\x8d\x97\x9a\xb7\xba\xbf", false},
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
