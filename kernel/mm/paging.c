#include "kernel/mm/paging.h"

#include "kernel/cpu/msr.h"
#include "kernel/lib/spinlock.h"
#include "kernel/lib/string.h"
#include "kernel/log/panic.h"
#include "kernel/mm/page.h"
#include "kernel/mm/page_table.h"

/* PWT and PCD index the PAT: its reset value, but for write-combining in place of write-through. */
#define PAT_VALUE UINT64_C(0x0007040600070106)
#define PTE_WRITE_COMBINING BIT(3)
#define PTE_UNCACHED (BIT(3) | BIT(4))

#define CPUID_EDX_NX BIT(20)
#define LARGE_PAGE_SIZE (2 * MIB)
#define SPARE_TABLES_SIZE MIB

uint64_t *kernel_top_table;
uint64_t pte_no_execute;

static struct spinlock lock;

/* Firmware's AML maps devices at any time, even while a scan of memory holds every free page. */
static phys_t spare_tables, spare_tables_end;

static phys_t new_table(void)
{
    phys_t table = page_alloc(PAGE_SIZE);

    if (!table) {
        if (spare_tables == spare_tables_end)
            panic("out of memory for page tables");
        table = spare_tables;
        spare_tables += PAGE_SIZE;
    }
    memset(phys_to_virt(table), 0, PAGE_SIZE);
    return table;
}

/* The entry for `address` at the wanted level, or the large page above it that covers it. */
static uint64_t *walk(uintptr_t address, enum level wanted)
{
    uint64_t *table = kernel_top_table;

    for (unsigned level = LEVEL_TOP;; level--) {
        uint64_t *entry = &table[table_index(address, level)];

        if (level == wanted || *entry & PTE_LARGE)
            return entry;
        if (!(*entry & PTE_PRESENT))
            *entry = new_table() | PTE_TABLE;
        table = phys_to_virt(*entry & PTE_ADDRESS);
    }
}

/* Only fills empty entries, so no TLB needs a flush. */
static void map_page(uintptr_t address, phys_t page, uint64_t flags)
{
    uint64_t *entry = walk(address, LEVEL_PAGE);

    if (!(*entry & PTE_PRESENT))
        *entry = page | flags | PTE_PRESENT;
}

static void map_direct(phys_t start, phys_t end, uint64_t flags)
{
    flags |= PTE_WRITABLE | pte_no_execute;
    while (start < end) {
        uintptr_t address = DIRECT_MAP_BASE + start;
        /* A large page at 0 would span the fixed-range MTRRs' several memory types. */
        bool fits_large = start && start % LARGE_PAGE_SIZE == 0 && end - start >= LARGE_PAGE_SIZE;
        uint64_t *large = fits_large ? walk(address, LEVEL_LARGE_PAGE) : NULL;

        if (large && !(*large & PTE_PRESENT)) {
            *large = start | flags | PTE_LARGE | PTE_PRESENT;
            start += LARGE_PAGE_SIZE;
        } else {
            map_page(address, start, flags);
            start += PAGE_SIZE;
        }
    }
}

static void map_image(const char *start, const char *end, uint64_t flags)
{
    for (const char *page = start; page < end; page += PAGE_SIZE)
        if (page != boot_stack_guard)
            map_page((uintptr_t)page, virt_to_phys(page), flags);
}

/* A device that is mapped later then needs no new entry there. The stacks share the image's. */
static void complete_top_table(void)
{
    unsigned address_bits = MAX(cpuid(0x80000008, 0).eax & 0xff, 36U);

    for (phys_t start = 0; start < MIN(BIT(address_bits), DIRECT_MAP_SIZE); start += 512 * GIB)
        walk(DIRECT_MAP_BASE + start, LEVEL_TOP - 1);
}

void paging_enter(void)
{
    if (pte_no_execute)
        msr_write(MSR_EFER, msr_read(MSR_EFER) | EFER_NXE);
    msr_write(MSR_PAT, PAT_VALUE);
    write_cr3(virt_to_phys(kernel_top_table));
}

void paging_init(void)
{
    if (cpuid(0x80000001, 0).edx & CPUID_EDX_NX)
        pte_no_execute = PTE_NO_EXECUTE;
    kernel_top_table = phys_to_virt(new_table());
    map_image(image_start, text_end, PTE_USER);
    map_image(text_end, rodata_end, PTE_USER | pte_no_execute);
    map_image(rodata_end, image_end, PTE_WRITABLE | pte_no_execute);
    map_direct(0, PAGE_SIZE, 0); /* RAM on every PC, even where the map reserves it */
    for_each_memory_range (range, physical_memory())
        if (range->type != MEMORY_RESERVED)
            map_direct(range->start, range->end, 0);
    complete_top_table();
    paging_enter();

    spare_tables = page_alloc(SPARE_TABLES_SIZE);
    spare_tables_end = spare_tables ? spare_tables + SPARE_TABLES_SIZE : 0;
}

void *map_device(phys_t start, uint64_t size, enum cache_mode mode)
{
    spin_lock(&lock);
    map_direct(align_down(start, PAGE_SIZE), align_up(start + size, PAGE_SIZE),
               mode == UNCACHED ? PTE_UNCACHED : PTE_WRITE_COMBINING);
    spin_unlock(&lock);
    return phys_to_virt(start);
}

void *map_stack(uint64_t size)
{
    static uintptr_t mapped_to = STACKS_BASE;

    if (page_free_bytes() < size + LEVEL_TOP * PAGE_SIZE) /* the tables that it may need */
        return NULL;

    phys_t memory = page_alloc(size);

    if (!memory)
        return NULL;
    spin_lock(&lock);
    uintptr_t bottom = mapped_to + PAGE_SIZE;

    for (uint64_t offset = 0; offset < size; offset += PAGE_SIZE)
        map_page(bottom + offset, memory + offset, PTE_WRITABLE | pte_no_execute);
    mapped_to = bottom + size;
    spin_unlock(&lock);
    return (void *)(bottom + size);
}
