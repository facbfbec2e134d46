#include "tests/harness/core_type.h"

#include "kernel/cpu/x86.h"

enum { LEAF_CORE_TYPE = 0x1a, TYPE_ATOM = 0x20, TYPE_CORE = 0x40 };

enum core_type core_type(void)
{
    unsigned type = cpuid(LEAF_CORE_TYPE, 0).eax >> 24;

    return type == TYPE_CORE ? CORE_P : type == TYPE_ATOM ? CORE_E : CORE_ANY;
}

const char *core_type_word(enum core_type type)
{
    static const char *const words[CORE_TYPES] = {"any", "P", "E"};

    return words[type];
}
