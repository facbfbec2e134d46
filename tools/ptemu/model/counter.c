#include "tools/ptemu/model/counter.h"

#define SELECT_EVENT BITS(15, 0) /* with its unit mask */
#define SELECT_USER BIT(16)
#define SELECT_OS BIT(17)
#define SELECT_INT BIT(20)
#define SELECT_ENABLE BIT(22)
#define SELECT_RESERVED (BIT(19) | BITS(63, 32))
#define COUNT_BITS BITS(PTEMU_COUNTER_WIDTH - 1, 0)

/* The enables of fixed counters, which real CPUs accept. There are none here for them to start. */
#define GLOBAL_FIXED BITS(34, 32)
#define GLOBAL_FIXED_OF_HYBRID (BITS(35, 32) | BIT(48))

enum { EVENT_CYCLES = 0x3c };

/* Linux gives P cores two counters more than CPUID states, unless that makes more than eight. */
unsigned ptemu_counter_count(const struct ptemu_cpu *pt)
{
    if (!pt->machine->options.counter)
        return 0;
    return pt->core->hybrid ? PTEMU_MAX_COUNTERS : 4;
}

static bool is_one_of(const struct ptemu_cpu *pt, uint32_t msr, uint32_t first)
{
    return msr - first < ptemu_counter_count(pt);
}

bool ptemu_counter_concerns(const struct ptemu_cpu *pt, uint32_t msr)
{
    if (msr == MSR_PERF_GLOBAL_CTRL || msr == MSR_DS_AREA)
        return pt->machine->options.counter;
    return msr == MSR_PERF_GLOBAL_STATUS || msr == MSR_PERF_GLOBAL_STATUS_RESET ||
           is_one_of(pt, msr, MSR_PMC0) || is_one_of(pt, msr, MSR_PERFEVTSEL0);
}

uint64_t ptemu_counter_read(const struct ptemu_cpu *pt, uint32_t msr)
{
    const struct ptemu_counters *counters = &pt->counters;

    if (is_one_of(pt, msr, MSR_PMC0))
        return counters->count[msr - MSR_PMC0];
    if (is_one_of(pt, msr, MSR_PERFEVTSEL0))
        return counters->select[msr - MSR_PERFEVTSEL0];
    if (msr == MSR_PERF_GLOBAL_STATUS)
        return counters->global_status;
    if (msr == MSR_PERF_GLOBAL_CTRL)
        return counters->global_ctrl;
    return msr == MSR_DS_AREA ? counters->ds_area : 0;
}

/* `counting` ignores GLOBAL_CTRL, which Linux clears and sets all the time. */
static void select_event(struct ptemu_cpu *pt, unsigned n, uint64_t select)
{
    struct ptemu_counters *counters = &pt->counters;
    bool counts = select & SELECT_ENABLE && (select & SELECT_EVENT) == EVENT_CYCLES;

    counters->select[n] = select;
    counters->selected = (counters->selected & ~BIT(n)) | (counts ? BIT(n) : 0);
    pt->counting = counters->selected;
}

static bool write_is_legal(const struct ptemu_cpu *pt, uint32_t msr, uint64_t value)
{
    uint64_t sign = BITS(63, ptemu_linear_bits(pt->core) - 1);

    if (msr == MSR_PERF_GLOBAL_CTRL)
        return !(value & ~(BIT(ptemu_counter_count(pt)) - 1) &
                 ~(pt->core->hybrid ? GLOBAL_FIXED_OF_HYBRID : GLOBAL_FIXED));
    if (msr == MSR_DS_AREA)
        return !(value & sign) || (value & sign) == sign;
    if (is_one_of(pt, msr, MSR_PERFEVTSEL0))
        return !(value & SELECT_RESERVED);
    return msr != MSR_PERF_GLOBAL_STATUS;
}

bool ptemu_counter_write(struct ptemu_cpu *pt, uint32_t msr, uint64_t value)
{
    struct ptemu_counters *counters = &pt->counters;

    if (!write_is_legal(pt, msr, value))
        return false;
    if (is_one_of(pt, msr, MSR_PMC0))
        counters->count[msr - MSR_PMC0] = (uint64_t)(int32_t)value & COUNT_BITS;
    else if (is_one_of(pt, msr, MSR_PERFEVTSEL0))
        select_event(pt, msr - MSR_PERFEVTSEL0, value);
    else if (msr == MSR_PERF_GLOBAL_CTRL)
        counters->global_ctrl = value;
    else if (msr == MSR_DS_AREA)
        counters->ds_area = value;
    else
        counters->global_status &= ~value;
    return true;
}

void ptemu_counter_run(struct ptemu_cpu *pt, unsigned cpl, unsigned cycles)
{
    struct ptemu_counters *counters = &pt->counters;

    for (unsigned left = counters->selected & counters->global_ctrl; left; left &= left - 1) {
        unsigned n = __builtin_ctz(left);

        if (!(counters->select[n] & (cpl ? SELECT_USER : SELECT_OS)))
            continue;
        counters->count[n] += cycles;
        if (counters->count[n] <= COUNT_BITS)
            continue;
        counters->count[n] &= COUNT_BITS;
        counters->global_status |= BIT(n);
        if (counters->select[n] & SELECT_INT)
            pt->machine->host->pmi(pt);
    }
}

void ptemu_counter_reset(struct ptemu_cpu *pt)
{
    bool by_firmware = ptemu_has_fault(pt, PTEMU_FIRMWARE_COUNTER);

    pt->counters = (struct ptemu_counters){.global_ctrl = BIT(ptemu_counter_count(pt)) - 1};
    select_event(pt, 0, by_firmware ? SELECT_ENABLE | SELECT_OS | SELECT_USER | EVENT_CYCLES : 0);
}
