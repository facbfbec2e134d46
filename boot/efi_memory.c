#include "boot/efi_memory.h"

#include <efi.h>

static enum memory_type type_of(const EFI_MEMORY_DESCRIPTOR *descriptor)
{
    if (!(descriptor->Attribute & EFI_MEMORY_WB))
        return MEMORY_RESERVED;
    switch (descriptor->Type) {
    case EfiConventionalMemory:
    case EfiLoaderCode:
    case EfiLoaderData:
        return MEMORY_FREE;
    case EfiBootServicesCode:
    case EfiBootServicesData:
        return MEMORY_BOOT_SERVICES;
    case EfiACPIReclaimMemory:
        return MEMORY_ACPI;
    case EfiACPIMemoryNVS:
        return MEMORY_NVS;
    default:
        return MEMORY_RESERVED;
    }
}

void efi_memory_convert(const void *descriptors, size_t size, size_t descriptor_size,
                        struct memory_map *map)
{
    /* Firmware's descriptors are longer than the structure that the specification shows. */
    for (size_t offset = 0; offset + descriptor_size <= size; offset += descriptor_size) {
        const EFI_MEMORY_DESCRIPTOR *descriptor =
            (const void *)((const char *)descriptors + offset);

        memory_map_add(map, descriptor->PhysicalStart, descriptor->NumberOfPages * EFI_PAGE_SIZE,
                       type_of(descriptor));
    }
}
