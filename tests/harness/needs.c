#include "tests/harness/needs.h"

#include "drivers/counter/counter.h"
#include "drivers/pt/pt.h"
#include "tests/harness/sleep/state.h"
#include "tests/harness/test.h"

const char *unmet_need(unsigned needs)
{
    if (needs & NEED_PT && pt_unavailable())
        return pt_unavailable();
    if (needs & NEED_SINGLE_RANGE && !pt_read_caps().single_range)
        return "the CPU has no single-range output";
    if (needs & NEED_TOPA && !pt_read_caps().topa)
        return "the CPU has no ToPA output";
    if (needs & NEED_COUNTER && counter_unavailable())
        return counter_unavailable();
    return needs & NEED_SLEEP ? chosen_state()->unavailable() : NULL;
}
