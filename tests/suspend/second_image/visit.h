/* All that the kernel and the second image know of each other. */
#pragma once

#include "kernel/lib/base.h"

struct visit_registers {
    uint64_t ctl, base, mask_ptrs;
};

struct visit {
    /* From the kernel: a ToPA table where a stray trace does no harm. */
    phys_t spare_table;

    /* From the image. */
    struct visit_registers found;
};
