/* What healthy CPUs differ in without CPUID saying so. It is measured, never assumed. */
#pragma once

#include "kernel/lib/base.h"

/* A cache line. No flush needs to fill up more, so a larger step is a defect. */
enum { OFFSET_STEP_MAX = 64 };

struct trace_traits {
    uint64_t reset_ctl;   /* the bits of CTL that are always set: ToPA and BranchEn on Broadwell */
    uint64_t offset_step; /* the output offset is a multiple of this: 16 on Skylake */
};

/*
 * Of the calling CPU. The first call there measures them, so no trace may be running then. It
 * leaves the MSRs as it found them.
 */
const struct trace_traits *trace_traits(void);

/*
 * The least value that the field of `msr` at bits `shift` and up keeps, written on top of `others`.
 * Above OFFSET_STEP_MAX if it keeps none up to that. The MSR is left as it was.
 */
uint64_t measure_step(uint32_t msr, unsigned shift, uint64_t others);
