#include "tests/pt/output.h"

#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"
#include "tests/pt/check.h"

phys_t check_alloc(struct check *c, uint64_t size, bool is_table)
{
    phys_t start = guarded_alloc(&c->memory, size, is_table);

    if (!start && c->memory.lowest)
        check_skip(c, "the machine has no free RAM above 4 GiB");
    else if (!start)
        check_error(c, "no %lu KiB of memory are free in one aligned piece", size / KIB);
    return start;
}

void check_free(struct check *c)
{
    guarded_free_all(&c->memory);
    c->output.count = 0;
}

bool output_single(struct check *c, struct output *output, uint64_t size)
{
    phys_t block = check_alloc(c, MAX(size, PAGE_SIZE), false);

    /* A small range lies inside its page, so that its base is not a page's. */
    *output = (struct output){
        .size = size,
        .count = 1,
        .regions = {{.start = block + (size < PAGE_SIZE ? size : 0), .size = size}},
    };
    c->output = block ? *output : (struct output){0};
    return block;
}

uint64_t *output_entry(const struct output *output, size_t region)
{
    return (uint64_t *)phys_to_virt(output->regions[region].table) + output->regions[region].index;
}

static void fill_tables(const struct output *output)
{
    for (size_t i = 0; i < output->count; i++) {
        uint64_t *entry = output_entry(output, i);

        entry[0] = topa_entry(output->regions[i].start, output->regions[i].size);
        entry[1] =
            output->regions[(i + 1) % output->count].table | TOPA_END; /* the next may replace it */
    }
    for (uint64_t *first = output_entry(output, 0), i = 1; i <= output->regions[0].index; i++)
        *(first - i) = *first;
}

bool output_topa(struct check *c, struct output *output, const struct topa_layout *layout)
{
    size_t per_table = layout->regions_per_table ? layout->regions_per_table : OUTPUT_REGIONS_MAX;
    uint64_t table_size = layout->first_index ? 2 * PAGE_SIZE : PAGE_SIZE;

    *output = (struct output){.topa = true};
    while (output->count < OUTPUT_REGIONS_MAX && layout->sizes[output->count])
        output->size += layout->sizes[output->count++];
    /* Backwards, so that a CPU that only counts up through memory misses them. */
    for (size_t i = output->count; i-- > 0;) {
        output->regions[i].size = layout->sizes[i];
        output->regions[i].start = check_alloc(c, layout->sizes[i], false);
    }
    for (size_t i = 0; i < output->count; i++) {
        output->regions[i].index = layout->first_index + i % per_table;
        output->regions[i].table =
            i % per_table ? output->regions[i - 1].table : check_alloc(c, table_size, true);
    }
    if (!check_ok(c))
        return false;
    fill_tables(output);
    c->output = *output;
    return true;
}

bool output_any(struct check *c, struct output *output, uint64_t size)
{
    if (c->features & HAS_TOPA)
        return output_topa(c, output, &(struct topa_layout){.sizes = {size}});
    if (c->features & HAS_SINGLE_RANGE)
        return output_single(c, output, size);
    return check_skip(c, "the CPU cannot write a trace to memory");
}

/* Turns `*position` into an offset in the region that is returned. */
static const struct region *region_at(const struct output *output, uint64_t *position)
{
    const struct region *region = output->regions;

    for (*position %= output->size; *position >= region->size; region++)
        *position -= region->size;
    return region;
}

struct pointers output_pointers(const struct output *output, uint64_t position)
{
    const struct region *region = region_at(output, &position);

    if (output->topa)
        return (struct pointers){region->table, rtit_topa_pointers(region->index, position)};
    return (struct pointers){region->start, rtit_single_range(region->size, position)};
}

bool output_locate(const struct output *output, struct pointers pointers, uint64_t *position)
{
    uint64_t offset = rtit_offset(pointers.mask_ptrs), before = 0;

    for (size_t i = 0; i < output->count; before += output->regions[i++].size) {
        struct pointers start = output_pointers(output, before);

        if (pointers.base == start.base && (uint32_t)pointers.mask_ptrs == start.mask_ptrs) {
            *position = before + offset;
            return offset < output->regions[i].size + output->topa;
        }
        /* When a region has just filled, the CPU need not have followed an END after it yet. */
        if (output->topa && pointers.base == start.base && output_entry(output, i)[1] & TOPA_END &&
            pointers.mask_ptrs == rtit_topa_pointers(output->regions[i].index + 1, 0)) {
            *position = before + output->regions[i].size;
            return true;
        }
    }
    return false;
}

/* The bytes from `position` to the end of its region, but at most `most`. */
static struct span piece_at(const struct output *output, uint64_t position, uint64_t most)
{
    const struct region *region = region_at(output, &position);

    return (struct span){region->start + position, MIN(most, region->size - position)};
}

void output_copy(const struct output *output, uint64_t position, uint64_t size, uint8_t *to)
{
    for (uint64_t done = 0; done < size;) {
        struct span piece = piece_at(output, position + done, size - done);

        memcpy(to + done, phys_to_virt(piece.start), piece.size);
        done += piece.size;
    }
}

void output_mark(const struct output *output, uint64_t position, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        struct span piece = piece_at(output, position + done, size - done);

        memset(phys_to_virt(piece.start), GUARD_MARK, piece.size);
        done += piece.size;
    }
}
