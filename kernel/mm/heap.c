/* Blocks come in powers of two. A freed one waits on its size's list and is never split. */
#include "kernel/mm/heap.h"

#include "kernel/lib/spinlock.h"
#include "kernel/lib/string.h"
#include "kernel/log/panic.h"
#include "kernel/mm/page.h"

/* Sized for ACPICA on the largest firmware. */
enum { HEAP_ORDER = 25, SMALLEST_ORDER = 5 };
#define HEAP_SIZE BIT(HEAP_ORDER)

struct block {
    struct block *next; /* itself while allocated */
    size_t order;
};

static struct spinlock lock;
static struct block *free_blocks[HEAP_ORDER + 1];
static char *untouched, *arena_end;
static size_t used;

void heap_init(void)
{
    phys_t arena = page_alloc(HEAP_SIZE);

    if (!arena)
        panic("out of memory: the heap needs %lu MiB in one piece", HEAP_SIZE / MIB);
    untouched = phys_to_virt(arena);
    arena_end = untouched + HEAP_SIZE;
}

static struct block *take_block(size_t order)
{
    struct block *block = free_blocks[order];

    if (block) {
        free_blocks[order] = block->next;
    } else if (BIT(order) <= (size_t)(arena_end - untouched)) {
        block = (struct block *)untouched;
        untouched += BIT(order);
    } else {
        return NULL;
    }
    *block = (struct block){.next = block, .order = order};
    used += BIT(order);
    return block;
}

void *heap_alloc(size_t size)
{
    size_t order = SMALLEST_ORDER;

    if (size > HEAP_SIZE - sizeof(struct block))
        return NULL;
    while (BIT(order) < size + sizeof(struct block))
        order++;
    spin_lock(&lock);
    struct block *block = take_block(order);

    spin_unlock(&lock);
    return block ? memset(block + 1, 0, size) : NULL;
}

void heap_free(void *memory)
{
    if (!memory)
        return;

    struct block *block = (struct block *)memory - 1;

    if (block->next != block)
        panic("freeing %p, which is not allocated", memory);
    spin_lock(&lock);
    block->next = free_blocks[block->order];
    free_blocks[block->order] = block;
    used -= BIT(block->order);
    spin_unlock(&lock);
}

size_t heap_used_bytes(void)
{
    return used;
}

struct memory_range heap_untouched_pages(void)
{
    return (struct memory_range){align_up(virt_to_phys(untouched), PAGE_SIZE),
                                 virt_to_phys(arena_end), MEMORY_KERNEL};
}
