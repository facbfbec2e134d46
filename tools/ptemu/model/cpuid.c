#include "tools/ptemu/model/cpuid.h"

#include "tools/ptemu/model/counter.h"
#include "tools/ptemu/model/idle.h"

enum { BASIC_ECX_MWAIT = 1 << 3, BASIC_EDX_DEBUG_STORE = 1 << 21, MWAIT_ECX_BREAK_ON_MASKED = 3 };
enum { COUNTERS_VERSION = 2, LISTED_EVENTS = 7, ALL_EVENTS_BUT_CYCLES = 0x7e };
enum { FEATURES_EBX_PT = 1 << 25, FEATURES_EDX_HYBRID = 1 << 15, TOO_MANY_RANGES = 5 };

bool ptemu_cpuid_concerns(uint32_t leaf)
{
    return leaf == LEAF_BASIC || leaf == LEAF_MWAIT || leaf == LEAF_COUNTERS ||
           leaf == LEAF_FEATURES || leaf == LEAF_PT || leaf == LEAF_CRYSTAL ||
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
        answer->ecx |= options->c_states ? BASIC_ECX_MWAIT : 0;
        answer->edx |= options->counter ? BASIC_EDX_DEBUG_STORE : 0;
    } else if (leaf == LEAF_MWAIT && options->c_states) {
        *answer = (struct ptemu_cpuid){PTEMU_MONITOR_BYTES, PTEMU_MONITOR_BYTES,
                                       MWAIT_ECX_BREAK_ON_MASKED, PTEMU_MWAIT_SUBSTATES};
    } else if (leaf == LEAF_COUNTERS && options->counter) {
        *answer = (struct ptemu_cpuid){.eax = LISTED_EVENTS << 24 | PTEMU_COUNTER_WIDTH << 16 |
                                              ptemu_counter_count(pt) << 8 | COUNTERS_VERSION,
                                       .ebx = ALL_EVENTS_BUT_CYCLES};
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
