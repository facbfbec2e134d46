/* Offsets are those of the SMBIOS reference specification, DSP0134. */
#include "drivers/firmware/smbios.h"

#include <efi.h>

#include "kernel/lib/string.h"
#include "kernel/lib/text.h"
#include "kernel/mm/paging.h"

enum { BIOS_AREA = 0xf0000, BIOS_AREA_SIZE = 0x10000, ENTRY_ALIGNMENT = 16, ENTRY_SIZE = 32 };
enum { TYPE_FIRMWARE, TYPE_SYSTEM, TYPE_BOARD, TYPE_END = 127, STRUCTURE_HEADER_SIZE = 4 };

static struct smbios_names names;
static const uint8_t *table, *table_end;

static uint64_t field(const uint8_t *bytes, size_t offset, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, bytes + offset, size);
    return value;
}

static bool try_entry_point(phys_t address)
{
    const uint8_t *entry = map_device(address, ENTRY_SIZE, UNCACHED);
    bool version3 = memcmp(entry, "_SM3_", 5) == 0;

    if (!version3 && (memcmp(entry, "_SM_", 4) != 0 || memcmp(entry + 0x10, "_DMI_", 5) != 0))
        return false;

    size_t size = MIN(version3 ? field(entry, 0x0c, 4) : field(entry, 0x16, 2), MIB);

    table = map_device(version3 ? field(entry, 0x10, 8) : field(entry, 0x18, 4), size, UNCACHED);
    table_end = table + size;
    return true;
}

static void find_through_uefi(phys_t address)
{
    static const EFI_GUID guids[] = {SMBIOS3_TABLE_GUID, SMBIOS_TABLE_GUID};
    const EFI_SYSTEM_TABLE *system = map_device(address, sizeof(*system), UNCACHED);
    size_t count = system->NumberOfTableEntries;
    const EFI_CONFIGURATION_TABLE *tables =
        map_device((phys_t)system->ConfigurationTable, count * sizeof(*tables), UNCACHED);

    for (size_t i = 0; i < count && !table; i++)
        for (size_t guid = 0; guid < ARRAY_SIZE(guids); guid++)
            if (memcmp(&tables[i].VendorGuid, &guids[guid], sizeof(EFI_GUID)) == 0)
                try_entry_point((phys_t)tables[i].VendorTable);
}

/* Past the two zero bytes that end a structure's strings, or NULL if the table ends first. */
static const uint8_t *after(const uint8_t *structure)
{
    if (table_end - structure < STRUCTURE_HEADER_SIZE || structure[1] < STRUCTURE_HEADER_SIZE)
        return NULL;
    for (const uint8_t *byte = structure + structure[1]; byte + 1 < table_end; byte++)
        if (!byte[0] && !byte[1])
            return byte + 2;
    return NULL;
}

/* The first structure of `type` whose fields take `size` bytes or more, or NULL. */
static const uint8_t *find_structure(uint8_t type, size_t size)
{
    const uint8_t *structure = table, *next;

    for (; table && (next = after(structure)) && structure[0] != TYPE_END; structure = next)
        if (structure[0] == type && structure[1] >= size)
            return structure;
    return NULL;
}

/* The string whose number is at `offset`. */
static const char *find_string(uint8_t type, size_t offset)
{
    const uint8_t *structure = find_structure(type, offset + 1);
    const char *string = structure ? (const char *)structure + structure[1] : "";

    for (unsigned number = 1; *string; number++, string += strlen(string) + 1)
        if (number == structure[offset])
            return string;
    return "unknown";
}

/* Its first three fields are little-endian. All zeros or all ones means that none is set. */
static const char *find_uuid(void)
{
    enum { UUID_OFFSET = 0x08, UUID_SIZE = 16 };
    static char buffer[40];
    struct text text = text_in(buffer, sizeof(buffer));
    const uint8_t *system = find_structure(TYPE_SYSTEM, UUID_OFFSET + UUID_SIZE);
    uint64_t first = system ? field(system, UUID_OFFSET, 8) : 0;
    uint64_t last = system ? __builtin_bswap64(field(system, UUID_OFFSET + 8, 8)) : 0;

    if (first == last && (first == 0 || first == UINT64_MAX))
        return "unknown";
    text_add(&text, "%08x-%04x-%04x-%04x-%012lx", (uint32_t)first, (uint16_t)(first >> 32),
             (uint16_t)(first >> 48), (uint16_t)(last >> 48), last & (BIT(48) - 1));
    return buffer;
}

void smbios_init(phys_t efi_system_table)
{
    if (efi_system_table)
        find_through_uefi(efi_system_table);
    else
        for (phys_t offset = 0; offset < BIOS_AREA_SIZE && !table; offset += ENTRY_ALIGNMENT)
            try_entry_point(BIOS_AREA + offset);

    names = (struct smbios_names){
        .firmware_vendor = find_string(TYPE_FIRMWARE, 0x04),
        .firmware_version = find_string(TYPE_FIRMWARE, 0x05),
        .firmware_date = find_string(TYPE_FIRMWARE, 0x08),
        .system_vendor = find_string(TYPE_SYSTEM, 0x04),
        .system_product = find_string(TYPE_SYSTEM, 0x05),
        .system_uuid = find_uuid(),
        .board_vendor = find_string(TYPE_BOARD, 0x04),
        .board_product = find_string(TYPE_BOARD, 0x05),
    };
}

const struct smbios_names *smbios_names(void)
{
    return &names;
}
