#include "tests/pt/guarded.h"

#include "kernel/lib/string.h"
#include "kernel/mm/page.h"

#define MARKED_WORD (GUARD_MARK * UINT64_C(0x0101010101010101))

/* The two marked stretches of a block, each with a guard page at its outer end. */
static struct span marked_half(const struct guarded_block *block, bool upper)
{
    uint64_t inside = block->is_table ? 0 : MIN(block->span.size, GUARDED_MARKED_MAX) / 2;

    return (struct span){upper ? block->span.start + block->span.size - inside
                               : block->span.start - PAGE_SIZE,
                         inside + PAGE_SIZE};
}

phys_t guarded_alloc(struct guarded *memory, uint64_t size, bool is_table)
{
    phys_t start = memory->count < GUARDED_BLOCKS_MAX ? guard_alloc(size, memory->lowest) : 0;

    if (!start)
        return 0;

    struct guarded_block *block = &memory->blocks[memory->count++];

    *block = (struct guarded_block){{start, size}, false};
    for (int upper = 0; upper < 2; upper++) {
        struct span half = marked_half(block, upper);

        memset(phys_to_virt(half.start), GUARD_MARK, half.size);
    }
    block->is_table = is_table;
    return start;
}

void guarded_free_all(struct guarded *memory)
{
    while (memory->count) {
        struct span all = with_guards(memory->blocks[--memory->count].span);

        page_free(all.start, all.size);
    }
}

static struct span damage_in(struct span span)
{
    const uint8_t *bytes = phys_to_virt(span.start);
    size_t first = 0;

    while (first < span.size && *(const uint64_t *)(bytes + first) == MARKED_WORD)
        first += sizeof(uint64_t);
    if (first == span.size)
        return (struct span){0};
    while (bytes[first] == GUARD_MARK)
        first++;

    size_t end = MIN(align_up(span.start + first + 1, PAGE_SIZE) - span.start, span.size);

    while (bytes[end - 1] == GUARD_MARK)
        end--;
    return (struct span){span.start + first, end - first};
}

struct span guarded_find_damage(const struct guarded *memory)
{
    struct span damage = {0};

    for (size_t half = 0; half < 2 * memory->count && !damage.size; half++)
        damage = damage_in(marked_half(&memory->blocks[half / 2], half % 2));
    return damage;
}

size_t guarded_count_written(const uint8_t *bytes, size_t size)
{
    const uint64_t marks = MARKED_WORD;

    for (size_t count = 0; count + sizeof(marks) <= size; count++)
        if (memcmp(bytes + count, &marks, sizeof(marks)) == 0)
            return count;
    return size;
}
