/* The UEFI loader. It carries the kernel inside it, and leaves firmware with a struct boot_info. */
#include "boot/image.h"
#include "boot/uefi/loader.h"

enum { MESSAGE_US = 10 * 1000 * 1000, RSDP_1_SIZE = 20 };

extern const char kernel_image[], kernel_image_end[];

static EFI_STATUS give_up(const CHAR16 *what, EFI_STATUS status)
{
    Print(L"ptwake: cannot %s: %r\n", what, status);
    BS->Stall(MESSAGE_US);
    return status;
}

static void find_rsdp(uint8_t copy[RSDP_SIZE])
{
    void *rsdp;

    if (!EFI_ERROR(LibGetSystemConfigurationTable(&(EFI_GUID)ACPI_20_TABLE_GUID, &rsdp)))
        CopyMem(copy, rsdp, RSDP_SIZE);
    else if (!EFI_ERROR(LibGetSystemConfigurationTable(&AcpiTableGuid, &rsdp)))
        CopyMem(copy, rsdp, RSDP_1_SIZE);
}

/* iPXE and HTTP boot offer a file system, but one that no result would outlast. */
static bool is_on_network(EFI_HANDLE device)
{
    for (EFI_DEVICE_PATH *node = DevicePathFromHandle(device); node && !IsDevicePathEnd(node);
         node = NextDevicePathNode(node))
        if (DevicePathType(node) == MESSAGING_DEVICE_PATH &&
            DevicePathSubType(node) == MSG_MAC_ADDR_DP)
            return true;
    return false;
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

    /* First of all, so that the kernel comes back to the same place after an announced reset. */
    struct boot_info *boot = allocate_low(EfiLoaderData, sizeof(*boot));
    char *kernel = allocate_low(EfiLoaderCode, header->memory_size);

    if (!boot || !kernel)
        return give_up(L"allocate memory below 4 GiB", EFI_OUT_OF_RESOURCES);
    BS->CopyMem(kernel, (void *)kernel_image, kernel_image_end - kernel_image);
    allow_execution(kernel, header->memory_size, header->entry_offset);

    EFI_FILE_HANDLE root = LibOpenRoot(loaded->DeviceHandle); /* NULL from firmware's PXE */

    status = read_config_file(root, boot);
    if (EFI_ERROR(status))
        return give_up(L"read ptwake.cfg", status);
    read_load_options(image, loaded, boot);
    find_rsdp(boot->rsdp);
    find_framebuffer(&boot->framebuffer);
    boot->path = BOOT_UEFI_LOADER;
    boot->efi_system_table = (uintptr_t)system_table;
    prepare_run(is_on_network(loaded->DeviceHandle) ? NULL : root, boot);
    if (root)
        root->Close(root);

    status = leave_firmware(image, &boot->memory);
    if (EFI_ERROR(status))
        return give_up(L"leave boot services", status);
    memory_map_add(&boot->memory, boot->record, boot->record_size, MEMORY_KERNEL);
    ((image_entry *)(kernel + header->entry_offset))(boot, kernel);
    __builtin_unreachable();
}
