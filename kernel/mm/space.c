/* The page tables are the only record of what is mapped, so a fault needs no lock and no search. */
#include "kernel/mm/space.h"

#include "kernel/cpu/smp.h"
#include "kernel/lib/string.h"
#include "kernel/mm/page.h"
#include "kernel/mm/page_table.h"
#include "kernel/options/options.h"
#include "kernel/perf/software.h"

/* These are bits that the CPU ignores. */
#define PTE_PROMISED BIT(9)  /* mapped, and its page is allocated at the first touch */
#define PTE_BORROWED BIT(10) /* the page is not freed with this space */

static phys_t zeroed_page(void)
{
    phys_t page = page_alloc(PAGE_SIZE);

    if (page)
        memset(phys_to_virt(page), 0, PAGE_SIZE);
    return page;
}

/* NULL if a table is missing, and is not to be made or cannot be. Making needs the lock. */
static uint64_t *find_entry(const struct space *space, uintptr_t address, bool make)
{
    uint64_t *table = phys_to_virt(space->top_table);

    for (unsigned level = LEVEL_TOP; level != LEVEL_PAGE; level--) {
        uint64_t *entry = &table[table_index(address, level)];

        if (!load_acquire(*entry)) {
            phys_t below = make ? zeroed_page() : 0;

            if (!below)
                return NULL;
            store_release(*entry, below | PTE_TABLE);
        }
        table = phys_to_virt(*entry & PTE_ADDRESS);
    }
    return &table[table_index(address, LEVEL_PAGE)];
}

static uint64_t data_entry(phys_t page)
{
    return page | PTE_PRESENT | PTE_WRITABLE | PTE_USER | pte_no_execute;
}

/* Two CPUs may come for the same page; the loser gives its own back. */
static bool supply(uint64_t *entry)
{
    if (load_acquire(*entry) != PTE_PROMISED)
        return true;

    phys_t page = injected(INJECT_DIRTY_PAGES) ? page_alloc(PAGE_SIZE) : zeroed_page();

    if (page && !compare_and_swap(*entry, PTE_PROMISED, data_entry(page)))
        page_free(page, PAGE_SIZE);
    return page;
}

bool space_handle_fault(struct space *space, uintptr_t address, uintptr_t instruction)
{
    uint64_t *entry = address < USER_END ? find_entry(space, address, false) : NULL;

    if (!entry)
        return false;
    INJECT(INJECT_NO_GUARD, compare_and_swap(*entry, 0, PTE_PROMISED));
    if (!load_acquire(*entry))
        return false;
    __atomic_add_fetch(&space->faults, 1, __ATOMIC_RELAXED);
    software_event_fire(SOFTWARE_PAGE_FAULTS, instruction);
    if (supply(entry))
        return true;
    store_release(space->starved, true);
    return false;
}

phys_t space_translate(const struct space *space, uintptr_t address)
{
    return (*find_entry(space, address, false) & PTE_ADDRESS) + address % PAGE_SIZE;
}

/* Counts first, so that a request that is too large takes nothing. */
static bool supply_all(struct space *space, uintptr_t start, uintptr_t end)
{
    uint64_t missing = 0;

    for (uintptr_t page = start; page < end; page += PAGE_SIZE) {
        const uint64_t *entry = find_entry(space, page, false);

        missing += entry && load_acquire(*entry) == PTE_PROMISED ? PAGE_SIZE : 0;
    }
    INJECT(INJECT_GREEDY_LOCK, missing = 0);
    if (missing > page_free_bytes())
        return false;
    INJECT(INJECT_LAZY_LOCK, return true);
    for (uintptr_t page = start; page < end; page += PAGE_SIZE) {
        uint64_t *entry = find_entry(space, page, false);

        if (entry && !supply(entry))
            return false;
    }
    return true;
}

static void *map_locked(struct space *space, uint64_t size, uint64_t each_entry)
{
    uintptr_t start = space->mapped_to + PAGE_SIZE;
    uint64_t needed = size / TABLE_ENTRIES + (space->lock_future ? size : 0);

    if (size >= USER_END - start || needed > page_free_bytes())
        return NULL;
    space->mapped_to = start + size;
    for (uintptr_t page = start; page < start + size; page += PAGE_SIZE) {
        uint64_t *entry = find_entry(space, page, true);

        if (!entry)
            return NULL;
        store_release(*entry, each_entry);
    }
    return !space->lock_future || supply_all(space, start, start + size) ? (void *)start : NULL;
}

static void *map(struct space *space, uint64_t size, uint64_t each_entry)
{
    spin_lock(&space->lock);
    void *start = map_locked(space, align_up(MIN(size, USER_END), PAGE_SIZE), each_entry);

    spin_unlock(&space->lock);
    return start;
}

void *space_map(struct space *space, uint64_t size)
{
    return map(space, size, PTE_PROMISED);
}

void *space_map_shared(struct space *space, phys_t page)
{
    return map(space, PAGE_SIZE, data_entry(page) | PTE_BORROWED);
}

long space_lock_all(struct space *space, uint64_t flags)
{
    if (!flags || flags & ~(uint64_t)(LOCK_CURRENT | LOCK_FUTURE))
        return ERROR_INVALID;
    spin_lock(&space->lock);
    bool locked = !(flags & LOCK_CURRENT) || supply_all(space, USER_START, space->mapped_to);

    if (locked)
        space->lock_future = flags & LOCK_FUTURE;
    spin_unlock(&space->lock);
    return locked ? 0 : ERROR_NO_MEMORY;
}

bool space_init(struct space *space)
{
    *space = (struct space){.top_table = page_alloc(PAGE_SIZE), .mapped_to = USER_START};
    if (space->top_table)
        memcpy(phys_to_virt(space->top_table), kernel_top_table, PAGE_SIZE);
    return space->top_table;
}

static void free_table(phys_t table, unsigned level)
{
    const uint64_t *entries = phys_to_virt(table);

    for (size_t i = 0; i < (level == LEVEL_TOP ? TABLE_ENTRIES / 2 : TABLE_ENTRIES); i++) {
        if (!(entries[i] & PTE_PRESENT) || entries[i] & PTE_BORROWED)
            continue;
        if (level == LEVEL_PAGE)
            page_free(entries[i] & PTE_ADDRESS, PAGE_SIZE);
        else
            free_table(entries[i] & PTE_ADDRESS, level - 1);
    }
    page_free(table, PAGE_SIZE);
}

void space_unload(void)
{
    write_cr3(virt_to_phys(kernel_top_table));
    store_release(this_cpu()->space, NULL);
}

static void unload_if_loaded(void *space)
{
    if (this_cpu()->space == space)
        space_unload();
}

/* A CPU that does not answer has been reported. It may still use the tables, so they are kept. */
void space_destroy(struct space *space)
{
    for_each_cpu (index)
        if (load_acquire(cpu_at(index)->space) == space &&
            !smp_call(index, unload_if_loaded, space) && cpu_is_online(index))
            return;
    free_table(space->top_table, LEVEL_TOP);
}
