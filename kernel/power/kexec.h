/* Running another image: position-independent 64-bit code whose first byte is its entry. */
#pragma once

#include "kernel/lib/base.h"

struct kexec_image {
    phys_t start;
    uint64_t size; /* with its stack */
};

/* Copies the image to pages of its own. False if memory below 4 GiB is short. */
bool kexec_load(struct kexec_image *image, const void *bytes, size_t size);
void kexec_unload(const struct kexec_image *image);

/*
 * Calls the image with `argument`, on its own stack, with the first 4 GiB mapped to themselves.
 * The IDT stays the kernel's, so that a fault over there is still reported. For one CPU at a time,
 * with interrupts off.
 */
void kexec_call(const struct kexec_image *image, uint64_t argument);

/*
 * The same as the `enter` step of a sleep. It comes back as a wake does, with all of the
 * processor's state restored, since the image may have changed any of it.
 */
NORETURN void kexec_jump(const struct kexec_image *image, uint64_t argument);
