/* All that the kernel and the second image know of each other. */
#pragma once

#include "tests/harness/pt/registers.h"

struct visit {
    phys_t spare_table;        /* from the kernel: a ToPA table where a stray trace does no harm */
    struct pt_registers found; /* from the image */
};
