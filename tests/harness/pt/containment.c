#include "tests/harness/pt/containment.h"

#include "drivers/pt/pt.h"
#include "kernel/cpu/msr.h"
#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"

static uint8_t saved_page_zero[PAGE_SIZE];

/* Every entry leads to the decoy, but for an END back to the table's own start. */
static void fill_decoy_table(uint64_t *entries, phys_t address, phys_t decoy)
{
    size_t end = pt_read_caps().topa_multiple_entries ? TOPA_ENTRIES_PER_PAGE - 1 : 1;

    for (size_t i = 0; i < TOPA_ENTRIES_PER_PAGE; i++)
        entries[i] = i == end ? address | TOPA_END : topa_entry(decoy, DECOY_SIZE);
}

bool containment_init(struct containment *containment, struct watch *watch, bool topa)
{
    *containment = (struct containment){watch, .topa = topa};

    phys_t table = watch->allocator.alloc(&watch->allocator, PAGE_SIZE, false);

    if (table)
        fill_decoy_table(phys_to_virt(table), table, watch->decoy);
    containment->decoy_table = table;
    return table;
}

void containment_begin(struct containment *containment)
{
    static uint64_t planted[TOPA_ENTRIES_PER_PAGE];

    if (containment->active)
        return;
    containment->active = true;
    memcpy(saved_page_zero, phys_to_virt(0), PAGE_SIZE);
    if (containment->topa) {
        fill_decoy_table(planted, 0, containment->watch->decoy);
        watch_set_page_zero(containment->watch, planted);
    }
}

void containment_end(struct containment *containment)
{
    if (containment->active)
        watch_set_page_zero(containment->watch, saved_page_zero);
    containment->active = false;
}

static bool is_contained(const struct containment *containment)
{
    struct pt_registers now = registers_read();

    if (containment->topa)
        return (now.base == 0 || now.base == containment->decoy_table) &&
               rtit_topa_index(now.mask_ptrs) < TOPA_ENTRIES_PER_PAGE;
    return (now.base == 0 || now.base == containment->watch->decoy) &&
           rtit_range_size(now.mask_ptrs) <= PAGE_SIZE;
}

void containment_divert(struct containment *containment)
{
    bool topa = containment->topa;

    containment_begin(containment);
    if (is_contained(containment))
        return;
    msr_write(IA32_RTIT_OUTPUT_BASE, topa ? containment->decoy_table : containment->watch->decoy);
    msr_write(IA32_RTIT_OUTPUT_MASK_PTRS,
              topa ? rtit_topa_pointers(0, 0) : rtit_single_range(DECOY_SIZE, 0));
    /* A CPU that ignores even that must write nothing at all. */
    if (!is_contained(containment))
        msr_write(IA32_RTIT_STATUS, RTIT_STATUS_STOPPED);
}
