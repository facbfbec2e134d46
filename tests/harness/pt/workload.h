/* Code to trace. */
#pragma once

#include "kernel/lib/base.h"

/* Each round makes an indirect call, whose packet alone has this many bytes. */
enum { WORKLOAD_LEAST_BYTES_PER_ROUND = 3 };

/* Takes branches that depend on `*random`, so that no two stretches of trace look alike. */
void workload_run(uint64_t *random, size_t rounds);
