/*
 * The virtual address space. The image runs at its link address wherever it was loaded, so the
 * ELF's symbols are true at run time. The lower half is for ring 3; a null pointer faults.
 */
#pragma once

#include "kernel/lib/base.h"

#define DIRECT_MAP_BASE UINT64_C(0xffff800000000000)
#define DIRECT_MAP_SIZE BIT(46)
#define STACKS_BASE UINT64_C(0xffffff8000000000)

/* Firmware and real-mode code have a claim on the first MiB; it is never allocated. */
#define LOW_MEMORY_END MIB

/* From linker.ld and boot/entry.asm. */
extern char image_start[], text_end[], rodata_end[], image_end[];
extern char boot_stack_guard[], boot_page_tables[];
extern phys_t image_load_address;

/* For RAM, and for devices after map_device(). */
static inline void *phys_to_virt(phys_t address)
{
    return (void *)(DIRECT_MAP_BASE + address);
}

/* For addresses in the direct map or the image: not for a created thread's stack. */
static inline phys_t virt_to_phys(const void *pointer)
{
    uintptr_t address = (uintptr_t)pointer;

    if (address >= (uintptr_t)image_start)
        return address - (uintptr_t)image_start + image_load_address;
    return address - DIRECT_MAP_BASE;
}
