#include "tests/harness/memory/guard.h"

#include "kernel/mm/page.h"

phys_t guard_alloc(uint64_t size, phys_t lowest)
{
    for (phys_t start; (start = page_alloc_within(size + PAGE_SIZE, size, lowest, UINT64_MAX));
         lowest = start + size) {
        if (page_alloc_within(PAGE_SIZE, PAGE_SIZE, start - PAGE_SIZE, start))
            return start;
        page_free(start, size + PAGE_SIZE);
    }
    return 0;
}
