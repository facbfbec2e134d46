#include "kernel/power/hibernation_image.h"

#include "kernel/lib/random.h"
#include "kernel/lib/string.h"
#include "kernel/record/record.h"

#define HIBERNATION_IMAGE_MAGIC UINT64_C(0x48656b6177747000) /* "\0ptwakeH" */

_Static_assert(sizeof(struct hibernation_image) <= HIBERNATION_IMAGE_HEADER_SIZE,
               "the data would overlap the header");

void hibernation_image_begin(struct hibernation_image *image, uint64_t room)
{
    memset(image, 0, sizeof(*image));
    image->room = room;
}

static bool list_run(struct hibernation_image *image, phys_t start, phys_t end)
{
    if (end > 4 * GIB || image->run_count == HIBERNATION_IMAGE_RUNS_MAX ||
        HIBERNATION_IMAGE_HEADER_SIZE + image->data_size + (end - start) > image->room)
        return false;
    image->runs[image->run_count++] = (struct hibernation_run){start, end - start};
    image->data_size += end - start;
    return true;
}

bool hibernation_image_list(struct hibernation_image *image, phys_t start, phys_t end,
                            const struct memory_map *left_out)
{
    while (start < end) {
        struct memory_range gap = {.start = end, .end = end};

        for_each_memory_range (range, left_out)
            if (range->end > start && range->start < gap.start)
                gap = *range;
        if (start < gap.start && !list_run(image, start, gap.start))
            return false;
        start = gap.end;
    }
    return true;
}

static uint64_t data_checksum(const struct hibernation_image *image)
{
    return record_checksum(hibernation_image_data(image), image->data_size + sizeof(uint64_t));
}

void hibernation_image_fill(struct hibernation_image *image, const char *memory)
{
    char *to = hibernation_image_data(image);

    for (const struct hibernation_run *run = image->runs; run < image->runs + image->run_count;
         run++) {
        memcpy(to, memory + run->start, run->size);
        to += run->size;
    }
    image->data_checksum = data_checksum(image);
}

void hibernation_image_seal(struct hibernation_image *image)
{
    image->magic = HIBERNATION_IMAGE_MAGIC;
    image->checksum = record_checksum(image, sizeof(*image));
}

void hibernation_image_erase(struct hibernation_image *image)
{
    image->magic = 0;
}

bool hibernation_image_header_whole(const struct hibernation_image *image, uint64_t available)
{
    return available >= HIBERNATION_IMAGE_HEADER_SIZE && image->magic == HIBERNATION_IMAGE_MAGIC &&
           image->checksum == record_checksum(image, sizeof(*image)) && image->room <= available;
}

bool hibernation_image_data_whole(const struct hibernation_image *image)
{
    return image->data_checksum == data_checksum(image);
}

const char *hibernation_image_refusal(const struct hibernation_image *image,
                                      struct hibernation_origin now)
{
    if (image->origin.kernel != now.kernel)
        return "another build of ptwake was booted after the reset";
    if (image->origin.machine != now.machine)
        return "firmware came back from the reset with another memory map, screen or log";
    if (!hibernation_image_data_whole(image))
        return "firmware changed part of the image in RAM during the reset";
    return NULL;
}

static void mix_in(uint64_t *sum, uint64_t value)
{
    value ^= *sum;
    *sum = random_next(&value);
}

uint64_t hibernation_machine_checksum(const struct boot_info *boot, const struct memory_map *map)
{
    const struct framebuffer *screen = &boot->framebuffer;
    const uint64_t facts[] = {
        boot->efi_system_table, boot->record,   boot->record_size, screen->address,
        screen->width,          screen->height, screen->pitch,     screen->bytes_per_pixel,
    };
    uint64_t sum = 0;

    for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
        mix_in(&sum, facts[i]);
    for (size_t i = 0; i < sizeof(boot->rsdp); i++)
        mix_in(&sum, boot->rsdp[i]);
    for_each_memory_range (range, map) {
        const struct memory_range *next = range + 1;
        bool runs_on = next < map->ranges + map->count && next->start == range->end;

        if (range == map->ranges || range[-1].end != range->start)
            mix_in(&sum, range->start);
        if (memory_is_firmwares(range->type) || !runs_on || memory_is_firmwares(next->type))
            mix_in(&sum,
                   range->end | (memory_is_firmwares(range->type) ? range->type : MEMORY_FREE));
    }
    return sum;
}
