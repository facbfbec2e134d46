#include "kernel/record/marked.h"

#include "kernel/lib/string.h"
#include "kernel/record/record.h"

static const char *const magics[MARKED_KINDS] = {
    [MARKED_LOG] = "ptwakeL1",
    [MARKED_IMAGE] = "ptwakeI1",
};

void marked_seal(struct marked_sector *sector, uint64_t run_id, struct marked_position *at)
{
    memcpy(sector->magic, magics[at->kind], sizeof(sector->magic));
    sector->run_id = run_id;
    sector->index = at->index++;
    sector->offset = at->offset;
    sector->checksum = record_checksum(sector, sizeof(*sector));
    at->offset += sector->length;
}

bool marked_has_mark(const struct marked_sector *sector, uint64_t run_id, struct marked_position at)
{
    return memcmp(sector->magic, magics[at.kind], sizeof(sector->magic)) == 0 &&
           sector->run_id == run_id && sector->index == at.index;
}

/* The offset keeps a sector of a write that was cut from following one of an earlier attempt. */
bool marked_accept(const struct marked_sector *sector, uint64_t run_id, struct marked_position *at)
{
    if (!marked_has_mark(sector, run_id, *at) || sector->offset != at->offset || !sector->length ||
        sector->length > MARKED_DATA_MAX ||
        sector->checksum != record_checksum(sector, sizeof(*sector)))
        return false;
    at->index++;
    at->offset += sector->length;
    return true;
}

struct marked_extent marked_locate(const struct marked_file *file, uint32_t index)
{
    for (size_t i = 0; i < file->extent_count; i++) {
        struct marked_extent extent = file->extents[i];

        if (index < extent.count)
            return (struct marked_extent){extent.first + index, extent.count - index};
        index -= extent.count;
    }
    return (struct marked_extent){0};
}

uint64_t marked_sector_count(const struct marked_file *file)
{
    uint64_t count = 0;

    for (size_t i = 0; i < file->extent_count; i++)
        count += file->extents[i].count;
    return count;
}
