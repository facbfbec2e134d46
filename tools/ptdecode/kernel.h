/* The kernel's code and symbols, from its ELF file. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct symbol {
    uint64_t address;
    const char *name;
};

struct kernel {
    const char *path;
    uint64_t text_address, text_offset, text_size;
    uint32_t checksum; /* the CRC-32 of .text */
    struct symbol *symbols;
    size_t symbol_count;
};

/* Ends the program with a message if the file cannot be used. The result lasts until the end. */
struct kernel kernel_load(const char *path);

/* The symbol whose code holds `address`, or NULL. */
const struct symbol *kernel_symbol_at(const struct kernel *kernel, uint64_t address);

/* "name+0x1c", or the number. Valid until the next call. */
const char *kernel_describe(const struct kernel *kernel, uint64_t address);
