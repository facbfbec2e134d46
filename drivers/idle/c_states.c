#include "drivers/idle/c_states.h"

#include "kernel/cpu/msr.h"
#include "kernel/cpu/x86.h"

enum { LEAF_MWAIT = 5, FIRST_DEEP_HINT = 0x10 };
#define CPUID1_ECX_MONITOR BIT(3)
#define MWAIT_ECX_STATES_LISTED BIT(0)

static const struct {
    uint32_t msr;
    const char *name;
} counters[C_STATE_COUNTERS] = {
    {0x3fc, "core-C3"},    {0x3fd, "core-C6"},     {0x3fe, "core-C7"},    {0x60d, "package-C2"},
    {0x3f8, "package-C3"}, {0x3f9, "package-C6"},  {0x3fa, "package-C7"}, {0x630, "package-C8"},
    {0x631, "package-C9"}, {0x632, "package-C10"},
};

/* EDX has four bits for each state from C0 on, with the number of its sub-states. */
uint32_t c_state_deepest_hint(void)
{
    uint32_t sub_states = cpuid(LEAF_MWAIT, 0).edx >> 4;
    unsigned state = (31 - __builtin_clz(sub_states | 1)) / 4;

    return sub_states ? state << 4 | ((sub_states >> 4 * state) - 1) : 0;
}

const char *c_states_unavailable(void)
{
    if (!(cpuid(1, 0).ecx & CPUID1_ECX_MONITOR))
        return "the CPU has no MWAIT; in set-up, look for \"MonitorMWait\"";
    if (!(cpuid(LEAF_MWAIT, 0).ecx & MWAIT_ECX_STATES_LISTED) ||
        c_state_deepest_hint() < FIRST_DEEP_HINT)
        return "the CPU offers no C-state deeper than C1; in set-up, look for \"C-states\"";
    return NULL;
}

/* Nothing writes to the monitored line, so only an interrupt ends the wait. */
void c_state_wait(void)
{
    static const _Alignas(64) char line[64];
    uint32_t hint = c_state_deepest_hint();

    __asm__ volatile("monitor" : : "a"(line), "c"(0), "d"(0));
    __asm__ volatile("sti; mwait; cli" : : "a"(hint), "c"(0) : "memory");
}

const char *c_state_name(unsigned counter)
{
    return counters[counter].name;
}

void c_states_read(uint64_t counts[C_STATE_COUNTERS])
{
    for (unsigned i = 0; i < C_STATE_COUNTERS; i++)
        if (msr_try_read(counters[i].msr, &counts[i]) != NO_FAULT)
            counts[i] = 0;
}
