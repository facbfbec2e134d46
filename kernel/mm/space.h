/*
 * Address spaces for ring 3: the kernel's half, and a lower half that is paged on demand. A page
 * stays where it is until its space is destroyed, so no TLB needs a flush before then.
 */
#pragma once

#include "kernel/cpu/cpu.h"
#include "kernel/lib/spinlock.h"
#include "kernel/user/abi.h"

struct space {
    phys_t top_table;
    uint64_t faults; /* taken so far, by all its threads */
    bool starved;    /* a fault has found no free page */

    struct spinlock lock;
    uintptr_t mapped_to;
    bool lock_future;
};

/* False if memory is short. */
bool space_init(struct space *space);

/* No thread may be in it. */
void space_destroy(struct space *space);

/* New zeroed memory, with an unmapped page on each side. NULL if memory is short. */
void *space_map(struct space *space, uint64_t size);

/* The same for a page that stays the caller's, and may be in other spaces too. */
void *space_map_shared(struct space *space, phys_t page);

/* mlockall, for LOCK_CURRENT and LOCK_FUTURE. Gives 0 or an error, after which nothing changed. */
long space_lock_all(struct space *space, uint64_t flags);

/* For a page that is not present. False if nothing is mapped there, or no page is free. */
bool space_handle_fault(struct space *space, uintptr_t address, uintptr_t instruction);

/* For an address whose page is present. */
phys_t space_translate(const struct space *space, uintptr_t address);

/* With interrupts off. The CPU stays on it through kernel threads, which spares its TLB. */
static inline void space_load(struct cpu *cpu, struct space *space)
{
    if (cpu->space != space) {
        write_cr3(space->top_table);
        store_release(cpu->space, space);
    }
}

/* Puts the calling CPU back on the kernel's own tables. */
void space_unload(void);
