/*
 * The cover of an S4 image: what goes on the stick ahead of the hibernation image, so that the next
 * boot can tell whether that image may run again. Needs no hardware.
 */
#pragma once

#include "kernel/boot_info.h"
#include "kernel/lib/slice.h"

/* The room that the loader makes on the stick, for the cover and the image. */
#define S4_FILE_SIZE (32 * MIB)

/* The log's line that comes before each S4, with the number of the wake that is to follow. */
#define S4_PREFIX "# s4: wake="

enum { S4_OUTLINE_MAX = 510 };

struct s4_cover {
    uint64_t wake;
    uint64_t boot_count;
    phys_t home; /* where the image lay in RAM, and must lie again */
    phys_t efi_system_table;
    uint8_t rsdp[RSDP_SIZE];
    /* Firmware's memory map, with all RAM that is not firmware's own as MEMORY_FREE. */
    uint64_t outline_count;
    struct memory_range outline[S4_OUTLINE_MAX];
    uint64_t checksum;
};

/* `map` is clean. False if it has too many ranges. The caller sets the rest, and the checksum. */
bool s4_cover_describe(struct s4_cover *cover, const struct boot_info *boot,
                       const struct memory_map *map);

/* The next range of `cover`, from `*index` on, that `other` does not have as it is; or NULL. */
const struct memory_range *s4_cover_next_difference(const struct s4_cover *cover,
                                                    const struct s4_cover *other, size_t *index);

/*
 * NULL, or why an image must not run in this boot. `now` describes the boot, with the wake that the
 * log awaits. `saved` may hold any bytes.
 */
const char *s4_cover_refusal(const struct s4_cover *saved, const struct s4_cover *now);

bool s4_cover_whole(const struct s4_cover *cover);

/* The number of the wake that a saved log ends by waiting for, or 0. */
uint64_t s4_awaited_wake(struct slice log);
