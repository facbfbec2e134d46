#include "tests/harness/pt/traits.h"

#include "drivers/pt/registers.h"
#include "kernel/cpu/cpu.h"
#include "kernel/cpu/msr.h"

/* What `msr` reads after a write of `value`, or 0 if either faults. */
static uint64_t read_back(uint32_t msr, uint64_t value)
{
    uint64_t before = 0, after = 0;

    if (msr_try_read(msr, &before) != NO_FAULT || msr_try_write(msr, value) != NO_FAULT)
        return 0;
    msr_try_read(msr, &after);
    msr_try_write(msr, before);
    return after;
}

uint64_t measure_step(uint32_t msr, unsigned shift, uint64_t others)
{
    uint64_t step = 1;

    while (step <= OFFSET_STEP_MAX && !(read_back(msr, others | step << shift) & step << shift))
        step *= 2;
    return step;
}

const struct trace_traits *trace_traits(void)
{
    static PER_CPU struct trace_traits measured;
    struct trace_traits *traits = this_cpu_ptr(&measured);

    if (!traits->offset_step) {
        traits->reset_ctl = read_back(IA32_RTIT_CTL, 0);
        traits->offset_step = measure_step(IA32_RTIT_OUTPUT_MASK_PTRS, 32, RTIT_MASK_RESET);
    }
    return traits;
}
