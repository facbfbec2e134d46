/* The boot that follows S4: it checks the image that the loader read, and gives way to it. */
#include "kernel/lib/string.h"
#include "kernel/log/finding.h"
#include "kernel/mm/page.h"
#include "kernel/power/hibernate.h"

enum { MOST_RANGES_NAMED = 8 };

struct s4_cover s4_this_boot;
bool s4_map_fits;
const char *s4_refusal;

static void report_differences(const struct s4_cover *cover, const struct s4_cover *other,
                               const char *subject, const char *what)
{
    const struct memory_range *range;
    size_t index = 0;

    for (unsigned named = 0;
         named < MOST_RANGES_NAMED && (range = s4_cover_next_difference(cover, other, &index));
         named++) {
        const char *type = memory_type_word(range->type);
        struct finding finding = {FINDING_MEMORY_MAP, subject,
                                  .memory = {range->start, range->end - range->start, type, NULL}};

        finding_report(&finding, "after S4, firmware's memory map %s %#lx-%#lx (%s)", what,
                       range->start, range->end - 1, type);
    }
}

static const char *restore(const struct boot_info *boot)
{
    const struct s4_cover *cover = phys_to_virt(boot->s4.image);
    struct hibernation_image *image = (struct hibernation_image *)(cover + 1);

    if (boot->s4.size < sizeof(*cover) + HIBERNATION_IMAGE_HEADER_SIZE)
        return "the image on the stick is damaged, or firmware could not read it";

    uint64_t size = boot->s4.size - sizeof(*cover);
    const char *refusal = s4_cover_refusal(cover, &s4_this_boot);

    if (s4_cover_whole(cover)) {
        report_differences(cover, &s4_this_boot, "gone", "no longer has");
        report_differences(&s4_this_boot, cover, "new", "newly has");
    }
    if (refusal)
        return refusal;
    if (!hibernation_image_header_whole(image, UINT64_MAX) ||
        size != HIBERNATION_IMAGE_HEADER_SIZE + image->data_size ||
        !hibernation_image_data_whole(image))
        return "the image on the stick is damaged";
    if (image->origin.kernel != hibernate_origin().kernel)
        return "another build of ptwake was booted";
    if (cover->home < virt_to_phys(image_end) &&
        image_load_address < cover->home + image->room + RESTORE_SCRATCH_SIZE)
        return "firmware loaded ptwake where its image must lie";
    image->mark = boot->boot_count;
    /* From here on nothing may log: the image may now lie over the record. */
    hibernate_give_way(memmove(phys_to_virt(cover->home), image, size));
}

void s4_init(const struct boot_info *boot)
{
    s4_map_fits = s4_cover_describe(&s4_this_boot, boot, physical_memory());
    s4_this_boot.wake = boot->s4.awaited_wake;
    if (boot->s4.is_return)
        s4_refusal = restore(boot);
}
