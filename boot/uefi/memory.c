/* Memory: for the kernel, for the record, and the map that the kernel is given. */
#include "boot/efi_memory.h"
#include "boot/uefi/loader.h"

enum { SPARE_DESCRIPTORS = 32, EXIT_ATTEMPTS = 8 };

/* A record starts at such a boundary, so the next boot finds it with no pointer to it. */
#define RECORD_ALIGNMENT (2 * MIB)

/* EFI_MEMORY_ATTRIBUTE_PROTOCOL, of UEFI 2.10, which gnu-efi does not know. */
static EFI_GUID attribute_protocol = {
    0xf4560cf6, 0x40ec, 0x4b4a, {0xa1, 0x92, 0xbf, 0x1d, 0x57, 0xd0, 0xb1, 0x89}};
#define ATTRIBUTE_NO_EXECUTE UINT64_C(0x4000)
#define ATTRIBUTE_READ_ONLY UINT64_C(0x20000)

struct memory_attributes {
    void *get;
    EFI_STATUS(EFIAPI *set)(struct memory_attributes *, UINT64 start, UINT64 size, UINT64 bits);
    EFI_STATUS(EFIAPI *clear)(struct memory_attributes *, UINT64 start, UINT64 size, UINT64 bits);
};

void *allocate_low(EFI_MEMORY_TYPE type, UINTN size)
{
    EFI_PHYSICAL_ADDRESS address = 4 * GIB - 1;

    if (EFI_ERROR(BS->AllocatePages(AllocateMaxAddress, type, EFI_SIZE_TO_PAGES(size), &address)))
        return NULL;
    BS->SetMem((void *)address, size, 0);
    return (void *)address;
}

/* Only the entry's first instructions run on firmware's tables. No page is writable code. */
void allow_execution(void *image, size_t size, size_t entry_offset)
{
    uintptr_t entry = (uintptr_t)image + align_down(entry_offset, PAGE_SIZE);
    struct memory_attributes *attributes;

    if (EFI_ERROR(BS->LocateProtocol(&attribute_protocol, NULL, (void **)&attributes)))
        return;
    attributes->clear(attributes, (uintptr_t)image, align_up(size, PAGE_SIZE), ATTRIBUTE_READ_ONLY);
    attributes->set(attributes, entry, 2 * PAGE_SIZE, ATTRIBUTE_READ_ONLY);
    attributes->clear(attributes, entry, 2 * PAGE_SIZE, ATTRIBUTE_NO_EXECUTE);
}

/* The free memory below 4 GiB. */
static const struct memory_map *unused_memory(void)
{
    static struct memory_map map;
    UINTN count = 0, key, size;
    UINT32 version;
    EFI_MEMORY_DESCRIPTOR *descriptors = LibMemoryMap(&count, &key, &size, &version);

    map.count = 0;
    for (UINTN i = 0; descriptors && i < count; i++) {
        const EFI_MEMORY_DESCRIPTOR *range = NextMemoryDescriptor(descriptors, i * size);
        phys_t start = MAX(range->PhysicalStart, RECORD_ALIGNMENT);
        phys_t end = MIN(range->PhysicalStart + range->NumberOfPages * PAGE_SIZE, 4 * GIB);

        if (range->Type == EfiConventionalMemory && range->Attribute & EFI_MEMORY_WB && start < end)
            memory_map_add(&map, start, end - start, MEMORY_FREE);
    }
    if (descriptors)
        FreePool(descriptors);
    return &map;
}

static struct record_handle claim(EFI_PHYSICAL_ADDRESS address, size_t size)
{
    if (EFI_ERROR(
            BS->AllocatePages(AllocateAddress, EfiLoaderData, EFI_SIZE_TO_PAGES(size), &address)))
        return (struct record_handle){0};
    return (struct record_handle){(struct record *)address, size};
}

/* Firmware may wipe what it gets back, and these pages may be part of a hibernation image. */
static phys_t searched[4 * GIB / RECORD_ALIGNMENT];
static size_t searched_count;

void free_searched_pages(void)
{
    while (searched_count)
        BS->FreePages(searched[--searched_count], EFI_SIZE_TO_PAGES(RECORD_SIZE_MIN));
}

/* Firmware works from both ends of RAM, so the middle of the largest gap is the safest place. */
struct record_handle allocate_record(size_t wanted)
{
    free_searched_pages();

    const struct memory_map *map = unused_memory();
    phys_t start = 0, gap = 0;

    for_each_memory_range (range, map)
        if (range->end - range->start > gap) {
            start = range->start;
            gap = range->end - range->start;
        }

    size_t size = align_down(MIN(wanted, gap / 4), PAGE_SIZE);

    if (size < RECORD_SIZE_MIN)
        return (struct record_handle){0};
    return claim(align_down(start + (gap - size) / 2, RECORD_ALIGNMENT), size);
}

/* Extends the allocation. To free it and allocate it anew would let firmware wipe the record. */
static struct record_handle claim_the_rest(struct record_handle start, size_t size)
{
    if (size > start.size && claim((uintptr_t)start.memory + start.size, size - start.size).memory)
        start.size = size;
    return start;
}

struct record_handle claim_old_record(uint64_t id)
{
    const struct memory_map *map = unused_memory();

    for_each_memory_range (range, map)
        for (phys_t at = align_up(range->start, RECORD_ALIGNMENT);
             at + RECORD_SIZE_MIN <= range->end; at += RECORD_ALIGNMENT) {
            /* Some firmware maps no page that nobody has allocated. */
            struct record_handle start = claim(at, RECORD_SIZE_MIN);

            if (!start.memory)
                continue;

            const struct record_run *run = &start.memory->run;
            bool valid = record_run_valid(run);

            /* A run that could not write the variable is later than the one that it names. */
            if (valid && (!id || run->id == id || run->variable_status))
                return claim_the_rest(start, MIN(run->size, range->end - at));
            if (valid)
                record_erase(start);
            searched[searched_count++] = at;
        }
    return (struct record_handle){0};
}

void free_record(struct record_handle record)
{
    if (!record.memory)
        return;
    record_erase(record);
    BS->FreePages((uintptr_t)record.memory, EFI_SIZE_TO_PAGES(record.size));
}

/* Firmware's events can change the map at any time, which makes the exit fail: so it is retried. */
EFI_STATUS leave_firmware(EFI_HANDLE image, struct memory_map *map)
{
    UINTN capacity = 0, key, descriptor_size;
    UINT32 version;
    EFI_STATUS status = BS->GetMemoryMap(&capacity, NULL, &key, &descriptor_size, &version);

    if (status != EFI_BUFFER_TOO_SMALL)
        return EFI_DEVICE_ERROR;
    capacity += SPARE_DESCRIPTORS * descriptor_size;

    void *descriptors = AllocatePool(capacity);

    if (!descriptors)
        return EFI_OUT_OF_RESOURCES;
    for (int attempt = 0; attempt < EXIT_ATTEMPTS; attempt++) {
        UINTN size = capacity;

        status = BS->GetMemoryMap(&size, descriptors, &key, &descriptor_size, &version);
        if (!EFI_ERROR(status))
            status = BS->ExitBootServices(image, key);
        if (!EFI_ERROR(status)) {
            efi_memory_convert(descriptors, size, descriptor_size, map);
            break;
        }
    }
    return status;
}
