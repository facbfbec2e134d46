#include "tools/ptdecode/kernel.h"

#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "tools/ptdecode/ptdecode.h"

static Elf_Scn *find_section(Elf *elf, const char *path, const char *wanted, GElf_Shdr *header)
{
    size_t names;

    if (elf_getshdrstrndx(elf, &names) == 0)
        for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
            const char *name =
                gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;

            if (name && strcmp(name, wanted) == 0 && elf_getdata(section, NULL))
                return section;
        }
    errx(STATUS_UNUSABLE, "%s is not an ELF file with a %s section", path, wanted);
}

static int by_address(const void *a, const void *b)
{
    const struct symbol *left = a, *right = b;

    return (left->address > right->address) - (left->address < right->address);
}

static void load_symbols(struct kernel *kernel, Elf *elf, size_t text_index)
{
    GElf_Shdr header;
    Elf_Data *table = elf_getdata(find_section(elf, kernel->path, ".symtab", &header), NULL);
    GElf_Sym symbol;

    kernel->symbols = calloc(table->d_size / sizeof(Elf32_Sym) + 1, sizeof(*kernel->symbols));
    if (!kernel->symbols)
        err(STATUS_UNUSABLE, "%s", kernel->path);
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

        if (symbol.st_shndx == text_index && name && *name)
            kernel->symbols[kernel->symbol_count++] = (struct symbol){symbol.st_value, name};
    }
    qsort(kernel->symbols, kernel->symbol_count, sizeof(*kernel->symbols), by_address);
}

struct kernel kernel_load(const char *path)
{
    int file = open(path, O_RDONLY);

    if (file < 0)
        err(STATUS_UNUSABLE, "%s", path);
    elf_version(EV_CURRENT);

    GElf_Shdr header;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    Elf_Scn *text = find_section(elf, path, ".text", &header);
    const Elf_Data *code = elf_getdata(text, NULL);
    struct kernel kernel = {
        .path = path,
        .text_address = header.sh_addr,
        .text_offset = header.sh_offset,
        .text_size = code->d_size,
        .checksum = crc32_z(0, code->d_buf, code->d_size),
    };

    load_symbols(&kernel, elf, elf_ndxscn(text));
    return kernel;
}

const struct symbol *kernel_symbol_at(const struct kernel *kernel, uint64_t address)
{
    size_t low = 0, high = kernel->symbol_count;

    if (address - kernel->text_address >= kernel->text_size)
        return NULL;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (kernel->symbols[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &kernel->symbols[low - 1] : NULL;
}

const char *kernel_describe(const struct kernel *kernel, uint64_t address)
{
    static char text[256];
    const struct symbol *symbol = kernel_symbol_at(kernel, address);

    if (symbol)
        snprintf(text, sizeof(text), "%s+0x%" PRIx64, symbol->name, address - symbol->address);
    else
        snprintf(text, sizeof(text), "0x%" PRIx64, address);
    return text;
}
