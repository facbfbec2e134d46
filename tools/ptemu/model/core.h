/* One kind of core: what its CPUID says of Intel PT, and how its trace MSRs answer a write. */
#pragma once

#include <stdbool.h>

#include "tools/ptemu/model/arch.h"

struct ptemu_cpuid {
    uint32_t eax, ebx, ecx, edx;
};

/* What happens when one bit alone is flipped from `reset`. A bit in neither mask is kept. */
struct ptemu_msr_bits {
    bool exists;
    uint64_t reset; /* what the MSR reads after a write of 0 */
    uint64_t ignored;
    uint64_t faults;
};

enum { PTEMU_TRACE_MSRS = 5 + 2 * MAX_ADDRESS_RANGES };

extern const uint32_t ptemu_trace_msrs[PTEMU_TRACE_MSRS];

struct ptemu_core {
    uint32_t signature;                           /* CPUID.1:EAX */
    uint32_t hybrid;                              /* CPUID.0x1A:EAX; 0 if all cores are alike */
    uint16_t address_sizes;                       /* CPUID.0x80000008:EAX[15:0] */
    struct ptemu_cpuid pt[2];                     /* CPUID.0x14 */
    struct ptemu_msr_bits msrs[PTEMU_TRACE_MSRS]; /* in the order of ptemu_trace_msrs */
};

static inline uint32_t ptemu_features(const struct ptemu_core *core)
{
    return core->pt[0].ebx;
}

static inline uint32_t ptemu_outputs(const struct ptemu_core *core)
{
    return core->pt[0].ecx;
}

static inline unsigned ptemu_ranges(const struct ptemu_core *core)
{
    unsigned announced = field(core->pt[1].eax, BITS(2, 0));

    return announced < MAX_ADDRESS_RANGES ? announced : MAX_ADDRESS_RANGES;
}

/* MAXPHYADDR. */
static inline unsigned ptemu_physical_bits(const struct ptemu_core *core)
{
    return field(core->address_sizes, BITS(7, 0));
}

static inline unsigned ptemu_linear_bits(const struct ptemu_core *core)
{
    return field(core->address_sizes, BITS(15, 8));
}

/* The place of an MSR in ptemu_trace_msrs, or -1. */
int ptemu_msr_index(uint32_t msr);

/* Fills in `msrs` from CPUID, by the rules of Intel's manual. */
void ptemu_core_derive_msrs(struct ptemu_core *core);

/* Whether a write to a trace MSR has a bit, or a value in a field, that raises #GP. */
bool ptemu_core_rejects(const struct ptemu_core *core, uint32_t msr, uint64_t value);

/* The output offset moves in steps of this many bytes, since its lower bits are ignored. */
uint64_t ptemu_core_offset_step(const struct ptemu_core *core);
void ptemu_core_set_offset_step(struct ptemu_core *core, unsigned step);
