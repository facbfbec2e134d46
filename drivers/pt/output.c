#include "drivers/pt/output.h"

static uint64_t *entry_of(const struct pt_output *output, uint64_t region)
{
    region %= output->region_count;
    return &output->tables[region / output->regions_per_table]
                .entries[region % output->regions_per_table];
}

void pt_output_fill_tables(struct pt_output *output, const phys_t *regions)
{
    for (size_t region = 0; region < output->region_count; region++) {
        size_t table = region / output->regions_per_table;
        size_t next = output->single_entry ? table : (table + 1) % output->table_count;
        uint64_t *entry = entry_of(output, region);

        entry[0] = topa_entry(regions[region], output->region_size);
        entry[1] = output->tables[next].address | TOPA_END; /* until another region follows */
    }
}

struct pt_pointers pt_output_pointers(const struct pt_output *output, const phys_t *regions,
                                      uint64_t position)
{
    uint64_t region = position / output->region_size % output->region_count;
    uint64_t offset = position % output->region_size;

    if (!output->table_count)
        return (struct pt_pointers){regions[0], rtit_single_range(output->region_size, offset)};
    return (struct pt_pointers){output->tables[region / output->regions_per_table].address,
                                rtit_topa_pointers(region % output->regions_per_table, offset)};
}

uint64_t pt_output_position(const struct pt_output *output, struct pt_pointers pointers)
{
    uint64_t region = 0;

    for (size_t table = 0; table < output->table_count; table++)
        if (output->tables[table].address == pointers.base)
            region = table * output->regions_per_table;
    if (output->table_count)
        region = (region + rtit_topa_index(pointers.mask_ptrs)) % output->region_count;
    return region * output->region_size + MIN(rtit_offset(pointers.mask_ptrs), output->region_size);
}

static void move_marker(uint64_t **marked, uint64_t *entry, uint64_t bits)
{
    *marked = entry;
    if (entry)
        *entry |= bits;
}

bool pt_output_place_markers(struct pt_output *output, uint64_t head, uint64_t room,
                             uint64_t wake_at)
{
    /* Regions are numbered from the start of the stream here, not round the ring. */
    uint64_t current = head / output->region_size, limit = (head + room) / output->region_size;

    if (limit <= current)
        return false;

    uint64_t last = output->single_entry ? current : limit - 1;
    uint64_t wake = MAX(wake_at / output->region_size, current + 1) - 1;

    if (output->stop)
        *output->stop &= ~(TOPA_STOP | TOPA_INT);
    if (output->interrupt)
        *output->interrupt &= ~TOPA_INT;
    move_marker(&output->stop, entry_of(output, last), TOPA_STOP | TOPA_INT);
    /* A region before the stop at the latest, so that the reader can make room in time. */
    move_marker(&output->interrupt, last > current ? entry_of(output, MIN(wake, last - 1)) : NULL,
                TOPA_INT);
    return true;
}
