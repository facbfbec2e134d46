/* The UEFI loader. It carries the kernel inside it, and leaves firmware with a struct boot_info. */
#include "boot/efi_memory.h"
#include "boot/image.h"
#include "boot/uefi/loader.h"

enum { SPARE_DESCRIPTORS = 32, EXIT_ATTEMPTS = 8, MESSAGE_US = 10 * 1000 * 1000 };
enum { RSDP_1_SIZE = 20 };

extern const char kernel_image[], kernel_image_end[];

static EFI_STATUS give_up(const CHAR16 *what, EFI_STATUS status)
{
    Print(L"ptwake: cannot %s: %r\n", what, status);
    BS->Stall(MESSAGE_US);
    return status;
}

/* Zeroed, and below 4 GiB, where the kernel's 32-bit entry code reaches it. */
static void *allocate_low(EFI_MEMORY_TYPE type, UINTN size)
{
    EFI_PHYSICAL_ADDRESS address = 4 * GIB - 1;

    if (EFI_ERROR(BS->AllocatePages(AllocateMaxAddress, type, EFI_SIZE_TO_PAGES(size), &address)))
        return NULL;
    BS->SetMem((void *)address, size, 0);
    return (void *)address;
}

static void find_rsdp(uint8_t copy[RSDP_SIZE])
{
    void *rsdp;

    if (!EFI_ERROR(LibGetSystemConfigurationTable(&(EFI_GUID)ACPI_20_TABLE_GUID, &rsdp)))
        CopyMem(copy, rsdp, RSDP_SIZE);
    else if (!EFI_ERROR(LibGetSystemConfigurationTable(&AcpiTableGuid, &rsdp)))
        CopyMem(copy, rsdp, RSDP_1_SIZE);
}

/* Firmware's events can change the map at any time, which makes the exit fail: so it is retried. */
static EFI_STATUS leave_firmware(EFI_HANDLE image, struct memory_map *map)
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

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system_table)
{
    const struct image_header *header = (const void *)kernel_image;
    EFI_LOADED_IMAGE *loaded;

    InitializeLib(image, system_table);
    BS->SetWatchdogTimer(0, 0, 0, NULL);

    EFI_STATUS status = BS->HandleProtocol(image, &LoadedImageProtocol, (void **)&loaded);

    if (EFI_ERROR(status))
        return give_up(L"find where it was loaded from", status);

    struct boot_info *boot = allocate_low(EfiLoaderData, sizeof(*boot));
    char *kernel = allocate_low(EfiLoaderCode, header->memory_size);

    if (!boot || !kernel)
        return give_up(L"allocate memory below 4 GiB", EFI_OUT_OF_RESOURCES);
    BS->CopyMem(kernel, (void *)kernel_image, kernel_image_end - kernel_image);

    status = read_config_file(loaded, boot);
    if (EFI_ERROR(status))
        return give_up(L"read ptwake.cfg", status);
    read_load_options(image, loaded, boot);
    find_rsdp(boot->rsdp);
    find_framebuffer(&boot->framebuffer);
    boot->path = BOOT_UEFI_LOADER;
    boot->efi_system_table = (uintptr_t)system_table;

    status = leave_firmware(image, &boot->memory);
    if (EFI_ERROR(status))
        return give_up(L"leave boot services", status);
    ((image_entry *)(kernel + header->entry_offset))(boot, kernel);
    __builtin_unreachable();
}
