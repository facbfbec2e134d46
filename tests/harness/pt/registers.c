#include "tests/harness/pt/registers.h"

#include "kernel/log/log.h"
#include "kernel/mm/layout.h"

struct pt_registers registers_freeze(void)
{
    uint64_t ctl = msr_read(IA32_RTIT_CTL);

    if (ctl & RTIT_CTL_TRACE_EN)
        msr_write(IA32_RTIT_CTL, ctl & ~RTIT_CTL_TRACE_EN);

    struct pt_registers registers = registers_read();

    registers.ctl = ctl;
    return registers;
}

void registers_thaw(const struct pt_registers *frozen)
{
    if (frozen->ctl & RTIT_CTL_TRACE_EN)
        msr_write(IA32_RTIT_CTL, frozen->ctl);
}

/* The ToPA entry that the registers select, or 0. */
static uint64_t current_entry(const struct pt_registers *registers, const struct watch *watch)
{
    uint64_t index = rtit_topa_index(registers->mask_ptrs);

    for (size_t i = 0; i < watch->watched_count && index < TOPA_ENTRIES_PER_PAGE; i++)
        if (watch->watched[i].zone == ZONE_TABLE && watch->watched[i].span.start == registers->base)
            return ((const uint64_t *)phys_to_virt(registers->base))[index];
    return 0;
}

bool registers_locate(const struct pt_registers *registers, const struct ring *ring,
                      uint64_t *position)
{
    uint64_t offset = rtit_offset(registers->mask_ptrs), size = ring->regions[0].size;
    phys_t region =
        ring->topa ? current_entry(registers, ring->watch) & TOPA_ADDRESS : registers->base;

    for (size_t i = 0; i < ring->region_count; i++)
        if (ring->regions[i].start == region) {
            *position = (i * size + offset) % (ring->region_count * size);
            return offset <= size && (ring->topa || rtit_range_size(registers->mask_ptrs) == size);
        }
    return false;
}

static void write_output(uint64_t base, uint64_t mask_ptrs)
{
    msr_write(IA32_RTIT_OUTPUT_BASE, base);
    msr_write(IA32_RTIT_OUTPUT_MASK_PTRS, mask_ptrs);
}

void registers_move_to(const struct ring *ring, uint64_t position)
{
    const struct watch *watch = ring->watch;
    struct span region = ring->regions[position / ring->regions[0].size % ring->region_count];
    uint64_t offset = position % region.size;

    if (!ring->topa)
        return write_output(region.start, rtit_single_range(region.size, offset));
    for (size_t i = 0; i < watch->watched_count; i++) {
        phys_t table = watch->watched[i].span.start;

        for (size_t n = 0; watch->watched[i].zone == ZONE_TABLE && n < TOPA_ENTRIES_PER_PAGE; n++)
            if ((((const uint64_t *)phys_to_virt(table))[n] & TOPA_ADDRESS) == region.start)
                return write_output(table, rtit_topa_pointers(n, offset));
    }
}

bool registers_are_reset(const struct pt_registers *registers)
{
    return !registers->ctl && !registers->base && registers->mask_ptrs == RTIT_MASK_RESET;
}

void registers_log(const char *when, unsigned cpu, const struct pt_registers *registers)
{
    log_note("registers: at=%s cpu=%u ctl=%#lx status=%#lx base=%#lx mask_ptrs=%#lx", when, cpu,
             registers->ctl, registers->status, registers->base, registers->mask_ptrs);
}
