/* The errata that a test can meet, by CPU model. Needs no hardware. */
#pragma once

#include "kernel/lib/base.h"

enum erratum {
    ERRATUM_BDM49,
    ERRATUM_BDM60,
    ERRATUM_BDM70,
    ERRATUM_BDM106,
    ERRATUM_SKL014,
    ERRATUM_SKL069,
    ERRATUM_SKL141,
    ERRATUM_SKL171,
    ERRATUM_SKL181,
    ERRATUM_TGL052,
    ERRATUM_NLIP,
    ERRATA
};

/* Intel's identifier, and what goes wrong. */
const char *erratum_name(enum erratum erratum);
bool erratum_affects(enum erratum erratum, unsigned family, unsigned model);

/* Whether real parts with that model's core were seen to behave so. */
bool erratum_is_measured(enum erratum erratum, unsigned family, unsigned model);
