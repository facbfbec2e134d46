/* The way back from a hibernation: a new boot checks the image, and gives way to it. */
#include "kernel/cpu/x86.h"
#include "kernel/lib/string.h"
#include "kernel/mm/page.h"
#include "kernel/power/hibernate.h"
#include "kernel/record/recorder.h"

enum { ENTRIES = 512, GIGABYTES = 4 };
enum { ENTRY_WRITABLE_TABLE = 0x03, ENTRY_WRITABLE_LARGE_PAGE = 0x83 };

/* Nothing else is safe while the image is copied over this kernel. */
struct scratch {
    char code[PAGE_SIZE];
    uint64_t top[ENTRIES], gigabytes[ENTRIES], directories[GIGABYTES * ENTRIES];
};

_Static_assert(sizeof(struct scratch) == RESTORE_SCRATCH_SIZE, "see hibernate.h");

/* In restore_entry.asm. It is called at the physical address of a copy. */
extern const char restore_code[], restore_code_end[];
typedef void restorer(phys_t runs, phys_t data, uint64_t run_count, phys_t scratch_tables,
                      phys_t image_tables);

struct hibernation_loss hibernation_loss;
static uint64_t machine_checksum;

/* A restored kernel goes on writing to the record, so that must still be its own. */
struct hibernation_origin hibernate_origin(void)
{
    return (struct hibernation_origin){
        .kernel = record_checksum(image_start, rodata_end - image_start),
        .machine = machine_checksum ^ (recorder_run() ? recorder_run()->id : 0),
    };
}

static bool is_spare(const struct memory_range *range)
{
    return range->type == MEMORY_FREE || range->type == MEMORY_BOOT_SERVICES;
}

/* Where the spare RAM that starts with `range` ends, as far as the boot page tables reach. */
static phys_t end_of_spare(const struct memory_range *range, const struct memory_map *map)
{
    while (range + 1 < map->ranges + map->count && range[1].start == range->end &&
           is_spare(range + 1))
        range++;
    return MIN(range->end, 4 * GIB);
}

struct hibernation_image *hibernate_init(const struct boot_info *boot)
{
    const struct memory_map *map = physical_memory();

    machine_checksum = hibernation_machine_checksum(boot, map);
    for_each_memory_range (range, map) {
        phys_t end = end_of_spare(range, map) - RESTORE_SCRATCH_SIZE;

        for (phys_t at = align_up(MAX(range->start, LOW_MEMORY_END), HIBERNATION_IMAGE_ALIGNMENT);
             is_spare(range) && at < MIN(range->end, end); at += HIBERNATION_IMAGE_ALIGNMENT)
            if (hibernation_image_header_whole(phys_to_virt(at), end - at))
                return phys_to_virt(at);
    }
    return NULL;
}

static void map_low_memory(struct scratch *scratch)
{
    scratch->top[0] = virt_to_phys(scratch->gigabytes) | ENTRY_WRITABLE_TABLE;
    for (size_t i = 0; i < GIGABYTES; i++)
        scratch->gigabytes[i] =
            virt_to_phys(&scratch->directories[i * ENTRIES]) | ENTRY_WRITABLE_TABLE;
    for (size_t i = 0; i < ARRAY_SIZE(scratch->directories); i++)
        scratch->directories[i] = i * (GIB / ENTRIES) | ENTRY_WRITABLE_LARGE_PAGE;
}

void hibernate_give_way(const struct hibernation_image *image)
{
    struct scratch *scratch = memset((char *)image + image->room, 0, sizeof(*scratch));

    memcpy(scratch->code, restore_code, restore_code_end - restore_code);
    map_low_memory(scratch);
    ((restorer *)virt_to_phys(scratch->code))(
        virt_to_phys(image->runs), virt_to_phys(hibernation_image_data(image)), image->run_count,
        virt_to_phys(scratch->top), image->page_tables);
    __builtin_unreachable();
}

const char *hibernate_restore(struct hibernation_image *image)
{
    hibernation_image_erase(image);
    flush_caches(); /* or a reset after a hang would bring it back */

    const char *refusal = hibernation_image_refusal(image, hibernate_origin());

    if (!refusal)
        hibernate_give_way(image);
    return refusal;
}
