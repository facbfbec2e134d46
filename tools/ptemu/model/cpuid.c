#include "tools/ptemu/model/cpuid.h"

enum { FEATURES_EBX_PT = 1 << 25, FEATURES_EDX_HYBRID = 1 << 15, TOO_MANY_RANGES = 5 };

bool ptemu_cpuid_concerns(uint32_t leaf)
{
    return leaf == LEAF_BASIC || leaf == LEAF_FEATURES || leaf == LEAF_PT || leaf == LEAF_CRYSTAL ||
           leaf == LEAF_HYBRID || leaf == LEAF_ADDRESS_SIZES;
}

void ptemu_cpuid_amend(const struct ptemu_cpu *pt, uint32_t leaf, uint32_t subleaf,
                       struct ptemu_cpuid *answer)
{
    const struct ptemu_options *options = &pt->machine->options;
    const struct ptemu_core *core = pt->core;

    if (leaf == LEAF_BASIC) {
        if (options->described)
            answer->eax = core->signature;
    } else if (leaf == LEAF_FEATURES && subleaf == 0) {
        answer->ebx |= FEATURES_EBX_PT;
        answer->edx |= core->hybrid ? FEATURES_EDX_HYBRID : 0;
    } else if (leaf == LEAF_PT) {
        *answer = subleaf < COUNT_OF(core->pt) ? core->pt[subleaf] : (struct ptemu_cpuid){0};
        if (subleaf == 1 && ptemu_has_fault(pt, PTEMU_BAD_CPUID))
            answer->eax = (answer->eax & ~BITS(2, 0)) | TOO_MANY_RANGES;
    } else if (leaf == LEAF_CRYSTAL && ptemu_features(core) & HAS_MTC) {
        /* Only the ratio is given, since the TSC runs at the host's frequency. */
        *answer = (struct ptemu_cpuid){.eax = 1, .ebx = PTEMU_TSC_PER_CRYSTAL};
    } else if (leaf == LEAF_HYBRID && core->hybrid) {
        *answer = (struct ptemu_cpuid){.eax = core->hybrid};
    } else if (leaf == LEAF_ADDRESS_SIZES) {
        answer->eax = (answer->eax & ~BITS(15, 0)) | core->address_sizes;
    }
}
