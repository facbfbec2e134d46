#include "tests/harness/pt/registers.h"

#include "kernel/log/log.h"
#include "kernel/mm/layout.h"
#include "tests/harness/pt/fields.h"

struct pt_registers registers_freeze(void)
{
    uint64_t ctl = msr_read(IA32_RTIT_CTL);

    if (ctl & RTIT_CTL_TRACE_EN)
        msr_write(IA32_RTIT_CTL, ctl & ~RTIT_CTL_TRACE_EN);

    uint64_t first_mask_ptrs = msr_read(IA32_RTIT_OUTPUT_MASK_PTRS);
    struct pt_registers registers = registers_read();

    registers.ctl = ctl;
    registers.first_mask_ptrs = first_mask_ptrs;
    return registers;
}

void registers_thaw(const struct pt_registers *frozen)
{
    if (frozen->ctl & RTIT_CTL_TRACE_EN)
        msr_write(IA32_RTIT_CTL, frozen->ctl);
}

/* An entry of a table that the watch knows, or 0. */
static uint64_t entry_at(const struct watch *watch, phys_t table, uint64_t index)
{
    for_each_watched (w, watch)
        if (w->zone == ZONE_TABLE && w->span.start == table && index < TOPA_ENTRIES_PER_PAGE)
            return ((const uint64_t *)phys_to_virt(table))[index];
    return 0;
}

/* When a region has just filled, the CPU need not have followed an END after it yet. */
static uint64_t current_entry(const struct pt_registers *registers, const struct watch *watch)
{
    uint64_t entry = entry_at(watch, registers->base, rtit_topa_index(registers->mask_ptrs));

    if (entry & TOPA_END && !rtit_offset(registers->mask_ptrs))
        return entry_at(watch, entry & TOPA_ADDRESS, 0);
    return entry;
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

/* The entry that leads to a region, in one of the tables that the watch knows; or NULL. */
static uint64_t *entry_for(const struct watch *watch, struct span region)
{
    for_each_watched (w, watch) {
        uint64_t *entries = phys_to_virt(w->span.start);

        for (size_t n = 0;
             w->zone == ZONE_TABLE && n < TOPA_ENTRIES_PER_PAGE && !(entries[n] & TOPA_END); n++)
            if ((entries[n] & TOPA_ADDRESS) == region.start)
                return &entries[n];
    }
    return NULL;
}

void registers_move_to(const struct ring *ring, uint64_t position)
{
    struct span region = ring->regions[position / ring->regions[0].size % ring->region_count];
    uint64_t offset = position % region.size, *entry = entry_for(ring->watch, region);

    if (!ring->topa)
        write_output(region.start, rtit_single_range(region.size, offset));
    else if (entry)
        write_output(align_down(virt_to_phys(entry), PAGE_SIZE),
                     rtit_topa_pointers(virt_to_phys(entry) % PAGE_SIZE / sizeof(*entry), offset));
}

void registers_silence_pmi(const struct ring *ring)
{
    for (size_t i = 0; i < ring->region_count; i++) {
        uint64_t *entry = entry_for(ring->watch, ring->regions[i]);

        if (entry)
            *entry &= ~TOPA_INT;
    }
}

const char *registers_text(struct text text, const struct pt_registers *registers)
{
    text_add(&text, "%s %s OUTPUT_BASE=%#lx OUTPUT_MASK_PTRS=%#lx",
             REGISTER_TEXT(IA32_RTIT_STATUS, registers->status),
             REGISTER_TEXT(IA32_RTIT_CTL, registers->ctl), registers->base, registers->mask_ptrs);
    return text.data;
}

void registers_log(const char *when, unsigned cpu, const struct pt_registers *registers)
{
    log_note("registers: at=%s cpu=%u ctl=%#lx status=%#lx base=%#lx mask_ptrs=%#lx", when, cpu,
             registers->ctl, registers->status, registers->base, registers->mask_ptrs);
}
