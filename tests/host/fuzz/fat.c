// Built with: boot/uefi/fat.c
/* Any volume: the input, repeated. The search ends, and gives sectors that the kernel can name. */
#include "boot/uefi/fat.h"

#include "tests/host/fuzz/fuzz.h"

static const uint8_t *input;
static size_t input_size;

static bool read_input(uint64_t offset, void *into, size_t size)
{
    for (size_t i = 0; input_size && i < size; i++)
        ((uint8_t *)into)[i] = input[(offset + i) % input_size];
    return input_size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct marked_file file;
    struct fat_volume volume = {2048, read_input};

    input = data;
    input_size = size;

    const char *problem = fat_find_extents(volume, "LOG     BIN", &file);

    assert(!problem == (file.extent_count > 0) && file.extent_count <= MARKED_EXTENTS_MAX);
    for (const struct marked_extent *each = file.extents; each < file.extents + file.extent_count;
         each++)
        assert(each->first >= volume.first_sector && each->first + each->count > each->first);
    return 0;
}
