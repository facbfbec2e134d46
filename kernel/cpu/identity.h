/* What the calling CPU says it is. */
#pragma once

#include "kernel/lib/base.h"

struct cpu_identity {
    char vendor[13];
    char brand[49];
    unsigned family, model, stepping;
    uint32_t microcode;  /* 0 if it cannot be read */
    bool virtualized;    /* CPUID announces a hypervisor */
    char hypervisor[13]; /* its signature */
};

void cpu_identify(struct cpu_identity *identity);
