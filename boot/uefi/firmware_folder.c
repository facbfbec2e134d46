/* What a report to firmware's vendor needs: the memory map and the ACPI tables, as files. */
#include "boot/uefi/files.h"
#include "kernel/lib/string.h"

enum { SIGNATURE_SIZE = 4, LENGTH = 4, HEADER_SIZE = 36, TABLES_MAX = 256, MAP_LINE_MAX = 80 };
enum { RSDP_REVISION = 15, RSDP_RSDT = 16, RSDP_XSDT = 24 };
enum { FADT_FACS = 36, FADT_DSDT = 40, FADT_X_FACS = 132, FADT_X_DSDT = 140 };
#define TABLE_SIZE_MAX (4 * MIB)

static const char *type_name(uint32_t type)
{
    static const char *const names[] = {
        "reserved",     "loader-code", "loader-data", "boot-code",    "boot-data", "runtime-code",
        "runtime-data", "free",        "unusable",    "acpi-reclaim", "acpi-nvs",  "mmio",
        "mmio-port",    "pal-code",    "persistent",  "unaccepted",
    };

    return type < ARRAY_SIZE(names) ? names[type] : "other";
}

static void save_memory_map(EFI_FILE_HANDLE folder)
{
    UINTN count = 0, key, size;
    UINT32 version;
    EFI_MEMORY_DESCRIPTOR *descriptors = LibMemoryMap(&count, &key, &size, &version);
    char *buffer = descriptors ? AllocatePool((count + 1) * MAP_LINE_MAX) : NULL;

    if (buffer) {
        struct text text = text_in(buffer, (count + 1) * MAP_LINE_MAX);

        for (UINTN i = 0; i < count; i++) {
            const EFI_MEMORY_DESCRIPTOR *range = NextMemoryDescriptor(descriptors, i * size);

            text_add(&text, "%016lx-%016lx %-12s attributes=%#lx\n", range->PhysicalStart,
                     range->PhysicalStart + range->NumberOfPages * PAGE_SIZE - 1,
                     type_name(range->Type), range->Attribute);
        }
        file_put(folder, "memory-map.txt", text.data, text.length);
        FreePool(buffer);
    }
    if (descriptors)
        FreePool(descriptors);
}

static uint64_t field(const uint8_t *bytes, size_t offset, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, bytes + offset, size);
    return value;
}

/* The table's length, or 0 if there is no sound table at that address. */
static size_t length_of(const uint8_t *table)
{
    size_t length = table ? field(table, LENGTH, 4) : 0;

    return length >= HEADER_SIZE && length <= TABLE_SIZE_MAX ? length : 0;
}

static bool is(const uint8_t *table, const char *signature)
{
    return memcmp(table, signature, SIGNATURE_SIZE) == 0;
}

/* Named as by `acpidump -b`: ssdt.dat, ssdt2.dat. MSDM and SLIC hold licence keys. */
static void save_table(EFI_FILE_HANDLE folder, const uint8_t *table)
{
    if (!length_of(table) || is(table, "MSDM") || is(table, "SLIC"))
        return;
    for (unsigned number = 1; number <= TABLES_MAX; number++) {
        struct text name = TEXT(16);

        for (size_t i = 0; i < SIGNATURE_SIZE; i++)
            text_add(&name, "%c", isalpha(table[i]) || isdigit(table[i]) ? tolower(table[i]) : '_');
        if (number > 1)
            text_add(&name, "%u", number);
        text_add(&name, ".dat");
        if (!file_exists(folder, name.data)) {
            file_put(folder, name.data, table, length_of(table));
            return;
        }
    }
}

/* The FADT names two tables, each by a short address and perhaps by a long one. */
static const uint8_t *named_by(const uint8_t *fadt, size_t short_at, size_t long_at)
{
    uint64_t address = length_of(fadt) >= long_at + 8 ? field(fadt, long_at, 8) : 0;

    return (const uint8_t *)(address ?: field(fadt, short_at, 4));
}

static void save_tables(EFI_FILE_HANDLE folder, const uint8_t *rsdp)
{
    uint64_t xsdt = rsdp[RSDP_REVISION] ? field(rsdp, RSDP_XSDT, 8) : 0;
    const uint8_t *root = (const uint8_t *)(xsdt ?: field(rsdp, RSDP_RSDT, 4));
    size_t width = xsdt ? 8 : 4, end = MIN(length_of(root), HEADER_SIZE + TABLES_MAX * width);

    save_table(folder, root);
    for (size_t at = HEADER_SIZE; at + width <= end; at += width) {
        const uint8_t *table = (const uint8_t *)field(root, at, width);

        save_table(folder, table);
        if (length_of(table) >= FADT_DSDT + 4 && is(table, "FACP")) {
            save_table(folder, named_by(table, FADT_DSDT, FADT_X_DSDT));
            save_table(folder, named_by(table, FADT_FACS, FADT_X_FACS));
        }
    }
}

void write_firmware_folder(EFI_FILE_HANDLE root, const uint8_t rsdp[RSDP_SIZE])
{
    EFI_FILE_HANDLE folder;

    file_open(root, FIRMWARE_FOLDER, FOLDER_CREATE, &folder);
    if (!folder)
        return;
    save_memory_map(folder);
    save_tables(folder, rsdp);
    folder->Close(folder);
}

void delete_firmware_folder(EFI_FILE_HANDLE root)
{
    EFI_FILE_HANDLE folder;

    file_open(root, FIRMWARE_FOLDER, FILE_WRITE, &folder);
    if (!folder)
        return;
    for (const char *name; (name = folder_next_name(folder));)
        if (*name != '.')
            file_delete(folder, name);
    folder->Delete(folder);
}
