/* What every way of booting hands to the kernel. It holds copies of what was loaded. */
#pragma once

#include "kernel/mm/memory_map.h"
#include "kernel/record/marked.h"

enum { COMMAND_LINE_MAX = 4096, CONFIG_FILE_MAX = 65536, RSDP_SIZE = 36 };

enum boot_path { BOOT_UEFI_LOADER, BOOT_MULTIBOOT2_UEFI, BOOT_MULTIBOOT2_BIOS };

struct framebuffer {
    phys_t address; /* 0 if there is none */
    uint32_t width, height;
    uint32_t pitch; /* bytes from one row to the next */
    uint32_t bytes_per_pixel;
    uint32_t white;      /* the pixel with all of red, green and blue */
    uint32_t red, green; /* the pixels with only that colour */
};

struct boot_info {
    enum boot_path path;
    bool secure_boot;
    phys_t efi_system_table; /* 0 under BIOS */
    uint8_t rsdp[RSDP_SIZE]; /* zeros if there is no ACPI */
    struct framebuffer framebuffer;
    struct memory_map memory; /* as firmware gave it: in any order, and maybe overlapping */
    phys_t record;            /* below 4 GiB, or 0: see kernel/record/record.h */
    size_t record_size;
    struct stick_info stick; /* only with a record */
    uint64_t boot_count;     /* how often firmware has started, by its own count; or 0 */
    struct {
        bool is_return;
        uint64_t awaited_wake; /* by the log on the stick */
        phys_t image;          /* below 4 GiB: its cover, and as much of it as was whole */
        uint64_t size;
    } s4;

    /* A size may exceed its array: the text was too long, and the kernel will say so. */
    size_t command_line_size, config_size;
    char command_line[COMMAND_LINE_MAX];
    char config[CONFIG_FILE_MAX]; /* ptwake.cfg */
};

/* The start-up list. Runs with the boot page tables: the first 4 GiB are in the direct map. */
NORETURN void kernel_main(struct boot_info *boot);
