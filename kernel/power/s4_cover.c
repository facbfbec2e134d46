#include "kernel/power/s4_cover.h"

#include "kernel/lib/string.h"
#include "kernel/record/outcome.h"

bool s4_cover_describe(struct s4_cover *cover, const struct boot_info *boot,
                       const struct memory_map *map)
{
    struct memory_range *last = NULL;

    memset(cover, 0, sizeof(*cover));
    cover->boot_count = boot->boot_count;
    cover->efi_system_table = boot->efi_system_table;
    memcpy(cover->rsdp, boot->rsdp, sizeof(cover->rsdp));
    for_each_memory_range (range, map) {
        enum memory_type type = memory_is_firmwares(range->type) ? range->type : MEMORY_FREE;

        if (!last || last->end != range->start || last->type != type) {
            if (cover->outline_count == S4_OUTLINE_MAX)
                return false;
            last = &cover->outline[cover->outline_count++];
            last->start = range->start;
            last->type = type;
        }
        last->end = range->end;
    }
    return true;
}

static bool has_range(const struct s4_cover *cover, const struct memory_range *range)
{
    for (const struct memory_range *own = cover->outline;
         own < cover->outline + cover->outline_count; own++)
        if (own->start == range->start && own->end == range->end && own->type == range->type)
            return true;
    return false;
}

const struct memory_range *s4_cover_next_difference(const struct s4_cover *cover,
                                                    const struct s4_cover *other, size_t *index)
{
    while (*index < cover->outline_count)
        if (!has_range(other, &cover->outline[(*index)++]))
            return &cover->outline[*index - 1];
    return NULL;
}

bool s4_cover_whole(const struct s4_cover *cover)
{
    return cover->checksum == record_checksum(cover, sizeof(*cover)) &&
           cover->outline_count <= S4_OUTLINE_MAX;
}

const char *s4_cover_refusal(const struct s4_cover *saved, const struct s4_cover *now)
{
    if (!s4_cover_whole(saved))
        return "the image on the stick is damaged";
    if (saved->wake != now->wake)
        return "the image on the stick is stale: it is not of the sleep at which the log ends";
    /* Firmware counts its boots. If it does not, both are 0. */
    if (now->boot_count > saved->boot_count + 1)
        return "firmware started more than once before it booted the stick, so it may have booted "
               "something else; put the stick first in the boot order";
    if (s4_cover_next_difference(saved, now, &(size_t){0}) ||
        s4_cover_next_difference(now, saved, &(size_t){0}))
        return "firmware came back with another memory map";
    if (saved->efi_system_table != now->efi_system_table ||
        memcmp(saved->rsdp, now->rsdp, sizeof(saved->rsdp)) != 0)
        return "firmware came back with its UEFI or ACPI tables in another place";
    return NULL;
}

uint64_t s4_awaited_wake(struct slice log)
{
    uint64_t wake = 0;

    for (struct slice line; slice_split(&log, '\n', &line) && log.data;)
        if (!line_starts_with(line, "# step: ") && !line_starts_with(line, SAVE_PREFIX) &&
            !(slice_skip(&line, S4_PREFIX) && slice_to_number(line, &wake)))
            wake = 0;
    return wake;
}
