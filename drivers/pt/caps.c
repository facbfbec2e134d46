#include "drivers/pt/caps.h"

#include "kernel/cpu/x86.h"

enum { LEAF_FEATURES = 7, LEAF_PT = 0x14 };
#define CPUID7_EBX_PT BIT(25)

struct pt_caps pt_read_caps(void)
{
    if (!(cpuid(LEAF_FEATURES, 0).ebx & CPUID7_EBX_PT))
        return (struct pt_caps){0};

    struct cpuid main = cpuid(LEAF_PT, 0);
    struct cpuid more = main.eax >= 1 ? cpuid(LEAF_PT, 1) : (struct cpuid){0};

    return (struct pt_caps){
        .present = true,
        .cr3_filter = main.ebx & BIT(0),
        .psb_and_cyc = main.ebx & BIT(1),
        .address_filter = main.ebx & BIT(2),
        .mtc = main.ebx & BIT(3),
        .ptwrite = main.ebx & BIT(4),
        .power_events = main.ebx & BIT(5),
        .topa = main.ecx & BIT(0),
        .topa_multiple_entries = main.ecx & BIT(1),
        .single_range = main.ecx & BIT(2),
        .address_ranges = more.eax & 7,
        .mtc_frequencies = more.eax >> 16,
        .cycle_thresholds = more.ebx & 0xffff,
        .psb_frequencies = more.ebx >> 16,
    };
}
