/* A set of CPUs, by index. */
#pragma once

#include "kernel/lib/base.h"

enum { CPUS_MAX = 1024 };

struct cpu_set {
    uint64_t words[CPUS_MAX / 64];
};

static inline bool cpu_set_has(const struct cpu_set *set, unsigned index)
{
    return set->words[index / 64] & BIT(index % 64);
}

static inline void cpu_set_add(struct cpu_set *set, unsigned index)
{
    set->words[index / 64] |= BIT(index % 64);
}
