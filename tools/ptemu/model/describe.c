#include "tools/ptemu/model/describe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Reads exactly `count` hexadecimal numbers with colons between, none above `limit`. */
static bool read_numbers(const char *text, uint64_t *numbers, unsigned count, uint64_t limit)
{
    for (unsigned i = 0; i < count; i++) {
        char *end;

        errno = 0;
        numbers[i] = strtoull(text, &end, 16);
        if (errno || end == text || numbers[i] > limit || *end != (i + 1 < count ? ':' : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

bool ptemu_describe_core(struct ptemu_options *options, const char *signature)
{
    uint64_t number;

    if (options->kinds == PTEMU_MAX_KINDS || !read_numbers(signature, &number, 1, UINT32_MAX))
        return false;
    options->described = true;
    options->cores[options->kinds++].signature = number;
    return true;
}

bool ptemu_describe_leaf(struct ptemu_options *options, const char *numbers)
{
    enum { LEAF, SUBLEAF, EAX, EBX, ECX, EDX, COUNT };
    uint64_t n[COUNT];

    if (!options->kinds || !read_numbers(numbers, n, COUNT, UINT32_MAX))
        return false;

    struct ptemu_core *core = &options->cores[options->kinds - 1];

    if (n[LEAF] == LEAF_PT && n[SUBLEAF] < COUNT_OF(core->pt))
        core->pt[n[SUBLEAF]] = (struct ptemu_cpuid){n[EAX], n[EBX], n[ECX], n[EDX]};
    else if (n[LEAF] == LEAF_HYBRID)
        core->hybrid = n[EAX];
    else if (n[LEAF] == LEAF_ADDRESS_SIZES)
        core->address_sizes = n[EAX];
    else
        return false;
    return true;
}

bool ptemu_describe_msr(struct ptemu_options *options, const char *numbers)
{
    enum { MSR, RESET, IGNORED, FAULTS, COUNT };
    uint64_t n[COUNT];

    if (!options->kinds || !read_numbers(numbers, n, COUNT, UINT64_MAX) || n[MSR] > UINT32_MAX ||
        ptemu_msr_index(n[MSR]) < 0)
        return false;
    options->cores[options->kinds - 1].msrs[ptemu_msr_index(n[MSR])] =
        (struct ptemu_msr_bits){true, n[RESET], n[IGNORED], n[FAULTS]};
    return true;
}

const char *ptemu_describe_problem(const struct ptemu_core *core)
{
    enum { LEAST_PHYSICAL_BITS = 32, MOST_PHYSICAL_BITS = 52 };
    unsigned linear_bits = ptemu_linear_bits(core);
    const struct ptemu_msr_bits *ctl = &core->msrs[ptemu_msr_index(MSR_RTIT_CTL)];

    if (ptemu_physical_bits(core) < LEAST_PHYSICAL_BITS ||
        ptemu_physical_bits(core) > MOST_PHYSICAL_BITS || linear_bits < 48 || linear_bits > 64)
        return "its addresses need 32 to 52 physical bits, and 48 to 64 linear ones";
    if (!ctl->exists || ctl->reset & CTL_TRACE_EN)
        return "it needs an RTIT_CTL whose TraceEn can be cleared";
    if (ptemu_core_offset_step(core) > PTEMU_MAX_STEP)
        return "its output offset moves in steps of more than 256 bytes";
    return NULL;
}
