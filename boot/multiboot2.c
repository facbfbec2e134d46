/* The tags are those of the Multiboot2 specification, version 2.0, section 3.6. */
#include "boot/multiboot2.h"

#include "boot/efi_memory.h"
#include "kernel/lib/string.h"
#include "kernel/mm/layout.h"

enum tag_type {
    TAG_END = 0,
    TAG_COMMAND_LINE = 1,
    TAG_MODULE = 3,
    TAG_MEMORY_MAP = 6,
    TAG_FRAMEBUFFER = 8,
    TAG_EFI_SYSTEM_TABLE = 12,
    TAG_RSDP_1 = 14,
    TAG_RSDP_2 = 15,
    TAG_EFI_MEMORY_MAP = 17,
    TAG_TYPES,
};

struct tag {
    uint32_t type, size;
    uint8_t body[];
};

struct module_tag {
    uint32_t start, end;
};

struct memory_map_tag {
    uint32_t entry_size, version;
    uint8_t entries[];
};

struct e820_entry {
    uint64_t start, size;
    enum { E820_RAM = 1, E820_ACPI_TABLES = 3, E820_ACPI_NVS = 4 } type;
};

struct framebuffer_tag {
    uint64_t address;
    uint32_t pitch, width, height;
    uint8_t bits_per_pixel, type;
    uint16_t reserved;
    struct colour_field {
        uint8_t position, size;
    } red, green, blue;
};

enum { FRAMEBUFFER_RGB = 1, INFORMATION_HEADER_SIZE = 8 };

static size_t body_size(const struct tag *tag)
{
    return tag->size - sizeof(*tag);
}

static void read_memory_map(const struct tag *tag, struct memory_map *map)
{
    const struct memory_map_tag *list = (const void *)tag->body;
    size_t size = body_size(tag) - sizeof(*list);

    if (tag->type == TAG_EFI_MEMORY_MAP) {
        efi_memory_convert(list->entries, size, list->entry_size, map);
        return;
    }
    for (size_t offset = 0; offset + list->entry_size <= size; offset += list->entry_size) {
        const struct e820_entry *entry = (const void *)(list->entries + offset);
        enum memory_type type = MEMORY_RESERVED;

        if (entry->type == E820_RAM)
            type = MEMORY_FREE;
        else if (entry->type == E820_ACPI_TABLES || entry->type == E820_ACPI_NVS)
            type = MEMORY_ACPI;
        memory_map_add(map, entry->start, entry->size, type);
    }
}

static uint32_t mask_of(struct colour_field field)
{
    return (BIT(field.size) - 1) << field.position;
}

static void read_framebuffer(const struct framebuffer_tag *tag, struct framebuffer *framebuffer)
{
    if (tag->type != FRAMEBUFFER_RGB)
        return;
    *framebuffer = (struct framebuffer){
        .address = tag->address,
        .width = tag->width,
        .height = tag->height,
        .pitch = tag->pitch,
        .bytes_per_pixel = (tag->bits_per_pixel + 7) / 8,
        .white = mask_of(tag->red) | mask_of(tag->green) | mask_of(tag->blue),
        .red = mask_of(tag->red),
        .green = mask_of(tag->green),
    };
}

static void read_config(const struct module_tag *module, struct boot_info *boot)
{
    boot->config_size = module->end - module->start;
    memcpy(boot->config, phys_to_virt(module->start), MIN(boot->config_size, sizeof(boot->config)));
}

static void read_command_line(const char *line, struct boot_info *boot)
{
    boot->command_line_size = strlen(line);
    memcpy(boot->command_line, line, MIN(boot->command_line_size, sizeof(boot->command_line)));
}

void multiboot2_read(const void *information, struct boot_info *boot)
{
    const struct tag *tags[TAG_TYPES] = {0};
    const struct tag *tag = (const void *)((const char *)information + INFORMATION_HEADER_SIZE);

    for (; tag->type != TAG_END; tag = (const void *)((const char *)tag + align_up(tag->size, 8)))
        if (tag->type < TAG_TYPES && !tags[tag->type])
            tags[tag->type] = tag;

    /* The plain map shows boot-services memory as free, so UEFI's own is better. */
    const struct tag *memory = tags[TAG_EFI_MEMORY_MAP] ?: tags[TAG_MEMORY_MAP];
    const struct tag *rsdp = tags[TAG_RSDP_2] ?: tags[TAG_RSDP_1];

    if (memory)
        read_memory_map(memory, &boot->memory);
    if (rsdp)
        memcpy(boot->rsdp, rsdp->body, MIN(body_size(rsdp), sizeof(boot->rsdp)));
    if (tags[TAG_COMMAND_LINE])
        read_command_line((const char *)tags[TAG_COMMAND_LINE]->body, boot);
    if (tags[TAG_MODULE])
        read_config((const void *)tags[TAG_MODULE]->body, boot);
    if (tags[TAG_FRAMEBUFFER])
        read_framebuffer((const void *)tags[TAG_FRAMEBUFFER]->body, &boot->framebuffer);
    if (tags[TAG_EFI_SYSTEM_TABLE])
        memcpy(&boot->efi_system_table, tags[TAG_EFI_SYSTEM_TABLE]->body, sizeof(phys_t));
    boot->path = boot->efi_system_table ? BOOT_MULTIBOOT2_UEFI : BOOT_MULTIBOOT2_BIOS;
}
