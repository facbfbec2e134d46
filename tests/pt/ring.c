#include "tests/pt/ring.h"

#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"

static phys_t alloc(struct core *c, uint64_t size, bool is_table)
{
    phys_t start = guarded_alloc(&c->memory, size, is_table);

    if (!start && c->memory.lowest)
        core_skip(c, "the machine has no free RAM above 4 GiB");
    else if (!start)
        core_error(c, "no %lu KiB of memory are free in one aligned piece", size / KIB);
    return start;
}

bool ring_single(struct core *c, struct ring *ring, uint64_t size)
{
    phys_t block = alloc(c, MAX(size, PAGE_SIZE), false);

    /* A small range lies inside its page, so that its base is not a page's. */
    *ring = (struct ring){
        .size = size,
        .count = 1,
        .regions = {{.start = block + (size < PAGE_SIZE ? size : 0), .size = size}},
    };
    return block;
}

uint64_t *ring_entry(const struct ring *ring, size_t region)
{
    return (uint64_t *)phys_to_virt(ring->regions[region].table) + ring->regions[region].index;
}

static void fill_tables(const struct ring *ring)
{
    for (size_t i = 0; i < ring->count; i++) {
        uint64_t *entry = ring_entry(ring, i);

        entry[0] = topa_entry(ring->regions[i].start, ring->regions[i].size);
        entry[1] = ring->regions[(i + 1) % ring->count].table | TOPA_END; /* unless one follows */
    }
    for (uint64_t *first = ring_entry(ring, 0), i = 1; i <= ring->regions[0].index; i++)
        *(first - i) = *first;
}

bool ring_topa(struct core *c, struct ring *ring, const struct topa_layout *layout)
{
    size_t per_table = layout->regions_per_table ? layout->regions_per_table : RING_REGIONS_MAX;
    uint64_t table_size = layout->first_index ? 2 * PAGE_SIZE : PAGE_SIZE;

    *ring = (struct ring){.topa = true};
    while (ring->count < RING_REGIONS_MAX && layout->sizes[ring->count])
        ring->size += layout->sizes[ring->count++];
    /* Backwards, so that a CPU that only counts up through memory misses them. */
    for (size_t i = ring->count; i-- > 0;) {
        ring->regions[i].size = layout->sizes[i];
        ring->regions[i].start = alloc(c, layout->sizes[i], false);
    }
    for (size_t i = 0; i < ring->count; i++) {
        ring->regions[i].index = layout->first_index + i % per_table;
        ring->regions[i].table =
            i % per_table ? ring->regions[i - 1].table : alloc(c, table_size, true);
    }
    if (!c->ended)
        fill_tables(ring);
    return !c->ended;
}

bool ring_any(struct core *c, struct ring *ring, uint64_t size)
{
    if (c->features & HAS_TOPA)
        return ring_topa(c, ring, &(struct topa_layout){.sizes = {size}});
    if (c->features & HAS_SINGLE_RANGE)
        return ring_single(c, ring, size);
    return core_skip(c, "the CPU cannot write a trace to memory");
}

/* Turns `*position` into an offset in the region that is returned. */
static const struct region *region_at(const struct ring *ring, uint64_t *position)
{
    const struct region *region = ring->regions;

    for (*position %= ring->size; *position >= region->size; region++)
        *position -= region->size;
    return region;
}

struct pointers ring_pointers(const struct ring *ring, uint64_t position)
{
    const struct region *region = region_at(ring, &position);

    if (ring->topa)
        return (struct pointers){region->table, rtit_topa_pointers(region->index, position)};
    return (struct pointers){region->start, rtit_single_range(region->size, position)};
}

bool ring_locate(const struct ring *ring, struct pointers pointers, uint64_t *position)
{
    uint64_t offset = rtit_offset(pointers.mask_ptrs), before = 0;

    for (size_t i = 0; i < ring->count; before += ring->regions[i++].size) {
        struct pointers start = ring_pointers(ring, before);

        if (pointers.base == start.base && (uint32_t)pointers.mask_ptrs == start.mask_ptrs) {
            *position = before + offset;
            return offset < ring->regions[i].size + ring->topa;
        }
        /* When a region has just filled, the CPU need not have followed an END after it yet. */
        if (ring->topa && pointers.base == start.base && ring_entry(ring, i)[1] & TOPA_END &&
            pointers.mask_ptrs == rtit_topa_pointers(ring->regions[i].index + 1, 0)) {
            *position = before + ring->regions[i].size;
            return true;
        }
    }
    return false;
}

void ring_take(const struct ring *ring, uint64_t position, uint64_t size, uint8_t *to)
{
    for (uint64_t done = 0, part; done < size; done += part) {
        uint64_t offset = position + done;
        const struct region *region = region_at(ring, &offset);
        void *bytes = phys_to_virt(region->start + offset);

        part = MIN(size - done, region->size - offset);
        if (to)
            memcpy(to + done, bytes, part);
        memset(bytes, GUARD_MARK, part);
    }
}
