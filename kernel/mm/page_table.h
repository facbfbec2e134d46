/* The format of page tables, for this folder. */
#pragma once

#include "kernel/mm/layout.h"

#define PTE_PRESENT BIT(0)
#define PTE_WRITABLE BIT(1)
#define PTE_USER BIT(2)
#define PTE_LARGE BIT(7)
#define PTE_NO_EXECUTE BIT(63)
#define PTE_ADDRESS UINT64_C(0x000ffffffffff000)

/* An entry that leads to another table leaves the rights to the last one. */
#define PTE_TABLE (PTE_PRESENT | PTE_WRITABLE | PTE_USER)

enum level { LEVEL_PAGE, LEVEL_LARGE_PAGE, LEVEL_TOP = 3 };
enum { TABLE_ENTRIES = 512 };

static inline size_t table_index(uintptr_t address, unsigned level)
{
    return address >> (12 + 9 * level) & (TABLE_ENTRIES - 1);
}

/* It never changes after paging_init(), so an address space can take a copy. */
extern uint64_t *kernel_top_table;

/* PTE_NO_EXECUTE, if the CPU has it. */
extern uint64_t pte_no_execute;
