/*
 * Hibernation to RAM: an image of the kernel, a warm reset, and a restore by the next boot.
 * Firmware is told nothing, so this is not ACPI S4. docs/suites/states.md has the whole course.
 */
#pragma once

#include "kernel/power/hibernation_image.h"

/* Sets RAM aside for what is in use now, and `growth` bytes more. False if there is too little. */
bool hibernate_reserve(uint64_t growth);
void hibernate_release(void);

/*
 * For the `enter` step of a sleep: copies the kernel and every allocated page but those in
 * `left_out`, to which it adds its own. When the image is restored, that same sleep ends a second
 * time, as a wake. False if the image does not fit.
 */
bool hibernate_make_image(struct memory_map *left_out);

/* Announces a reset and makes it. The image keeps `mark` for the next boot. Interrupts must be on.
 */
NORETURN void hibernate_reset(uint64_t mark);

/* The rest is for the boot path: after page_init(), and while on the boot page tables. */

/* Notes what an image will depend on, and finds the image that the last boot left, if any. */
struct hibernation_image *hibernate_init(const struct boot_info *boot);

/* Returns only if the image cannot be used, and then says why. Either way it is used up. */
const char *hibernate_restore(struct hibernation_image *image);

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
