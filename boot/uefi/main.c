/* The UEFI loader. It carries the kernel inside it, and leaves firmware with a struct boot_info. */
#include <elf.h>

#include "boot/image.h"
#include "boot/uefi/marked_files.h"
#include "kernel/cpu/x86.h"

enum { MESSAGE_US = 10 * 1000 * 1000, RSDP_1_SIZE = 20 };

/* gnu-efi's library uses SSE. UEFI demands that firmware leave it on, but U-Boot does not. */
static void turn_on_sse(void)
{
    enum { CR0_EMULATE = 1 << 2, CR0_TASK_SWITCHED = 1 << 3, CR4_SAVES_SSE = 1 << 9 };

    write_cr0(read_cr0() & ~(uint64_t)(CR0_EMULATE | CR0_TASK_SWITCHED));
    write_cr4(read_cr4() | CR4_SAVES_SSE);
}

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

/* A CD, iPXE and HTTP boot each offer a file system, but none that could keep a result. */
static bool is_cd_or_network(EFI_HANDLE device)
{
    for (EFI_DEVICE_PATH *node = DevicePathFromHandle(device); node && !IsDevicePathEnd(node);
         node = NextDevicePathNode(node))
        if ((DevicePathType(node) == MESSAGING_DEVICE_PATH &&
             DevicePathSubType(node) == MSG_MAC_ADDR_DP) ||
            (DevicePathType(node) == MEDIA_DEVICE_PATH &&
             DevicePathSubType(node) == MEDIA_CDROM_DP))
            return true;
    return false;
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system_table)
{
    const Elf64_Phdr *segment =
        (const void *)(kernel_file + ((const Elf64_Ehdr *)kernel_file)->e_phoff);
    const struct image_header *header = (const void *)(kernel_file + segment->p_offset);
    EFI_LOADED_IMAGE *loaded;

    turn_on_sse();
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
    BS->CopyMem(kernel, (void *)header, segment->p_filesz);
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
    boot->boot_count = count_boots();
    stick_locate(loaded->DeviceHandle, &boot->stick);
    prepare_run(is_cd_or_network(loaded->DeviceHandle) ? NULL : root, boot);
    if (root)
        root->Close(root);

    status = leave_firmware(image, &boot->memory);
    if (EFI_ERROR(status))
        return give_up(L"leave boot services", status);
    memory_map_add(&boot->memory, boot->record, boot->record_size, MEMORY_KERNEL);
    ((image_entry *)(kernel + header->entry_offset))(boot, kernel);
    __builtin_unreachable();
}
