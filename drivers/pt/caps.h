/* What the calling CPU's Intel PT can do. Cores of a hybrid processor differ. */
#pragma once

#include "kernel/lib/base.h"

/* All false and zero on a CPU without PT. */
struct pt_caps {
    bool present;
    bool cr3_filter, psb_and_cyc, address_filter, mtc, ptwrite, power_events;
    bool topa, topa_multiple_entries, single_range;
    unsigned address_ranges;
    uint16_t mtc_frequencies, cycle_thresholds, psb_frequencies; /* bitmaps of the legal values */
};

struct pt_caps pt_read_caps(void);
