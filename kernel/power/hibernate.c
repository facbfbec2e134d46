/* The way down. restore.c is the way back. */
#include "kernel/power/hibernate.h"

#include "kernel/cpu/smp.h"
#include "kernel/log/log.h"
#include "kernel/mm/heap.h"
#include "kernel/mm/page.h"
#include "kernel/power/phase.h"
#include "kernel/power/shutdown.h"
#include "kernel/record/recorder.h"

static phys_t storage;
static uint64_t storage_size;

/* The next stretch of allocated pages in `range`, from `*start` on. Returns its end, or 0. */
static phys_t next_allocated(const struct memory_range *range, phys_t *start)
{
    *start = page_next(MAX(*start, LOW_MEMORY_END), false);
    if (range->type != MEMORY_FREE || *start >= range->end)
        return 0;
    return MIN(page_next(*start, true), range->end);
}

static uint64_t bytes_in_use(void)
{
    struct memory_range idle = heap_untouched_pages();
    uint64_t bytes = image_end - image_start;

    for_each_memory_range (range, physical_memory())
        for (phys_t start = range->start, end; (end = next_allocated(range, &start)); start = end)
            bytes += end - start;
    return bytes - (idle.end - idle.start);
}

static struct memory_range largest_low_gap(void)
{
    struct memory_range largest = {0};

    for (phys_t start = page_next(0, true), end; start < 4 * GIB; start = page_next(end, true)) {
        end = MIN(page_next(start, false), 4 * GIB);
        if (end - start > largest.end - largest.start)
            largest = (struct memory_range){.start = start, .end = end};
    }
    return largest;
}

/* Firmware and boot loaders work from both ends of RAM, so the middle of a gap is safest. */
bool hibernate_reserve(uint64_t growth)
{
    struct memory_range gap = largest_low_gap();

    storage_size = HIBERNATION_IMAGE_HEADER_SIZE + bytes_in_use() + growth + RESTORE_SCRATCH_SIZE;
    if (storage_size > gap.end - gap.start)
        return false;

    phys_t middle =
        align_down((gap.start + gap.end - storage_size) / 2, HIBERNATION_IMAGE_ALIGNMENT);

    storage = page_alloc_within(storage_size, HIBERNATION_IMAGE_ALIGNMENT, middle, gap.end);
    if (storage)
        log_note("hibernation: %lu KiB for the image at %#lx", storage_size / KIB, storage);
    return storage;
}

void hibernate_release(void)
{
    page_free(storage, storage_size);
}

bool hibernate_make_image(struct memory_map *left_out, bool with_record)
{
    struct memory_range record[RECORD_PARTS];
    struct hibernation_image *image = phys_to_virt(storage);
    struct memory_range idle = heap_untouched_pages();

    memory_map_add(left_out, storage, storage_size, MEMORY_KERNEL);
    memory_map_add(left_out, idle.start, idle.end - idle.start, MEMORY_KERNEL);
    hibernation_image_begin(image, storage_size - RESTORE_SCRATCH_SIZE);

    bool fits = !left_out->overflowed && hibernation_image_list(image, image_load_address,
                                                                virt_to_phys(image_end), left_out);

    for_each_memory_range (range, physical_memory())
        for (phys_t start = range->start, end; (end = next_allocated(range, &start)); start = end)
            fits = fits && hibernation_image_list(image, start, end, left_out);
    recorder_parts_in_use(record);
    for (size_t i = 0; with_record && i < RECORD_PARTS; i++)
        fits = fits && hibernation_image_list(image, record[i].start, record[i].end, left_out);
    if (fits)
        hibernation_image_fill(image, phys_to_virt(0));
    return fits;
}

struct hibernation_image *hibernate_seal(uint64_t mark)
{
    struct hibernation_image *image = phys_to_virt(storage);

    image->mark = mark;
    image->origin = hibernate_origin();
    image->page_tables = virt_to_phys(boot_page_tables);
    hibernation_image_seal(image);
    return image;
}

uint64_t hibernate_restored_mark(void)
{
    return ((const struct hibernation_image *)phys_to_virt(storage))->mark;
}

void hibernate_reset(uint64_t mark)
{
    const struct hibernation_image *image = hibernate_seal(mark);

    cpus_take_others_offline(NULL); /* which writes their caches back */
    log_note("reset: announced, to restore %lu KiB in %lu runs", image->data_size / KIB,
             image->run_count);
    irq_disable();
    phase_enter(PHASE_ANNOUNCED_RESET);
    platform_warm_reset();
}
