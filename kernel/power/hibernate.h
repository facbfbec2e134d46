/*
 * Hibernation: an image of the kernel, and its restore by the next boot. The image stays in RAM
 * through a warm reset, or is written to the stick for ACPI S4. docs/suites/states.md has the whole
 * course.
 */
#pragma once

#include "kernel/power/hibernation_image.h"
#include "kernel/power/s4_cover.h"

/* Sets RAM aside for what is in use now, and `growth` bytes more. False if there is too little. */
bool hibernate_reserve(uint64_t growth);
void hibernate_release(void);

/*
 * For the `enter` step of a sleep: copies the kernel and every allocated page but those in
 * `left_out`, to which it adds its own. When the image is restored, that same sleep ends a second
 * time, as a wake. False if the image does not fit. The record is in it only `with_record`.
 */
bool hibernate_make_image(struct memory_map *left_out, bool with_record);

/* Makes the image one that a boot will take. That boot may change `mark`. */
struct hibernation_image *hibernate_seal(uint64_t mark);
uint64_t hibernate_restored_mark(void);

/* Announces a reset and makes it. The image keeps `mark` for the next boot. Interrupts must be on.
 */
NORETURN void hibernate_reset(uint64_t mark);

/* The rest is for the boot path: after page_init(), and while on the boot page tables. */

/* Notes what an image will depend on, and finds the image that the last boot left, if any. */
struct hibernation_image *hibernate_init(const struct boot_info *boot);

/* Returns only if the image cannot be used, and then says why. Either way it is used up. */
const char *hibernate_restore(struct hibernation_image *image);

/* For an image that has been checked, and lies where it was made. */
NORETURN void hibernate_give_way(const struct hibernation_image *image);

/* Describes this boot. If it follows S4, it returns only if the image cannot be used. */
void s4_init(const struct boot_info *boot);
extern struct s4_cover s4_this_boot;
extern bool s4_map_fits;
/* Why this boot could not restore the image of an S4; NULL in any other boot. */
extern const char *s4_refusal;

/* This boot follows a hibernation whose image it could not restore. */
struct hibernation_loss {
    const char *reason;
    bool has_note;
    unsigned note; /* all that is left of the earlier boot */
};

/* `reason` is NULL in any other boot. */
extern struct hibernation_loss hibernation_loss;

/* For both halves. */
struct hibernation_origin hibernate_origin(void);

/* Past its `room`, an image has this much for the restore's code and page tables. */
#define RESTORE_SCRATCH_SIZE (7 * PAGE_SIZE)
