#include "drivers/pt/internal.h"
#include "kernel/cpu/msr.h"
#include "kernel/cpu/x86.h"
#include "kernel/options/options.h"

/* Not canonical, and no base or pointer that the driver writes. */
#define UNKNOWN_VALUE BIT(63)

const struct probe_point probe_pt_base_written = {"pt.base-written"},
                         probe_pt_enable = {"pt.enable"}, probe_pt_ctl_differs = {"pt.ctl-differs"};

static bool barred;

void pt_bar_tracing(void)
{
    __atomic_store_n(&barred, true, __ATOMIC_SEQ_CST);
}

void pt_set_trace_en(struct pt_event *pt)
{
    if (pt->paused || __atomic_load_n(&barred, __ATOMIC_RELAXED))
        return;
    probe(&probe_pt_enable);
    /* The copy first: an NMI in between may stop the trace, and must not find it marked off. */
    uint64_t ctl = pt->ctl |= RTIT_CTL_TRACE_EN;

    probe(&probe_pt_ctl_differs);
    msr_write(IA32_RTIT_CTL, ctl);
}

void pt_clear_trace_en(struct pt_event *pt)
{
    if (!(pt->ctl & RTIT_CTL_TRACE_EN))
        return;
    msr_write(IA32_RTIT_CTL, pt->ctl & ~RTIT_CTL_TRACE_EN);
    probe(&probe_pt_ctl_differs);
    pt->ctl &= ~RTIT_CTL_TRACE_EN;
    memory_fence(); /* makes the flushed packets visible to other CPUs */
}

static void write_cached(uint32_t msr, uint64_t *cached, uint64_t value)
{
    if (*cached != value) {
        msr_write(msr, value);
        *cached = value;
    }
}

void pt_write_position(struct event *event)
{
    struct pt_cpu *cpu = pt_this_cpu();
    struct pt_event *pt = pt_event_of(event);
    struct pt_pointers wanted = pt_output_pointers(&pt->output, event->aux->regions, pt->position);

    write_cached(IA32_RTIT_OUTPUT_BASE, &cpu->cached.base, wanted.base);
    probe(&probe_pt_base_written);
    write_cached(IA32_RTIT_OUTPUT_MASK_PTRS, &cpu->cached.mask_ptrs, wanted.mask_ptrs);
}

void pt_write_filters(const struct event *event)
{
    struct pt_filters *cached = &pt_this_cpu()->cached_filters;
    const struct pt_filters *wanted = event->settings;

    if (event->config & RTIT_CTL_CR3_FILTER)
        write_cached(IA32_RTIT_CR3_MATCH, &cached->cr3, wanted->cr3);
    for (unsigned n = 0; n < PT_ADDRESS_RANGES_MAX; n++)
        if (event->config & RTIT_CTL_ADDR_CFG(n, RTIT_ADDR_CFG_BITS)) {
            write_cached(IA32_RTIT_ADDR_A(n), &cached->ranges[n].first, wanted->ranges[n].first);
            write_cached(IA32_RTIT_ADDR_B(n), &cached->ranges[n].last, wanted->ranges[n].last);
        }
}

void pt_read_position(struct event *event)
{
    struct pt_cpu *cpu = pt_this_cpu();
    struct pt_event *pt = pt_event_of(event);

    /* Around a sleep the MSRs may hold their reset values, and the saved position stands. */
    if (cpu->suspended && safeguard_on(SAFEGUARD_NMI_OFFSETS))
        return;
    if (pt->output.table_count)
        cpu->cached.base = msr_read(IA32_RTIT_OUTPUT_BASE);
    cpu->cached.mask_ptrs = msr_read(IA32_RTIT_OUTPUT_MASK_PTRS);
    pt->position = pt_output_position(&pt->output, cpu->cached);
}

void pt_invalidate_cache(void)
{
    struct pt_cpu *cpu = pt_this_cpu();

    cpu->cached = (struct pt_pointers){UNKNOWN_VALUE, UNKNOWN_VALUE};
    cpu->cached_filters.cr3 = UNKNOWN_VALUE;
    for (unsigned n = 0; n < PT_ADDRESS_RANGES_MAX; n++)
        cpu->cached_filters.ranges[n].first = cpu->cached_filters.ranges[n].last = UNKNOWN_VALUE;
}

uint64_t pt_take_status(void)
{
    uint64_t status = msr_read(IA32_RTIT_STATUS), sticky = RTIT_STATUS_ERROR | RTIT_STATUS_STOPPED;

    if (status & sticky)
        msr_write(IA32_RTIT_STATUS, status & ~sticky);
    return status;
}

void pt_borrow_hardware(void)
{
    pt_this_cpu()->borrowed = true;
}

void pt_return_hardware(void)
{
    pt_invalidate_cache();
    pt_this_cpu()->borrowed = false;
}
