/* Where the boot options come from: ptwake.cfg at the root of the stick, and the load options. */
#include "boot/uefi/loader.h"

#include <efishell.h>

static EFI_STATUS read_whole(EFI_FILE_HANDLE file, struct boot_info *boot)
{
    EFI_FILE_INFO *info = LibFileInfo(file);

    if (!info)
        return EFI_DEVICE_ERROR;
    boot->config_size = info->FileSize;
    FreePool(info);

    UINTN wanted = MIN(boot->config_size, sizeof(boot->config)), size = wanted;
    EFI_STATUS status = file->Read(file, &size, boot->config);

    return !EFI_ERROR(status) && size != wanted ? EFI_VOLUME_CORRUPTED : status;
}

EFI_STATUS read_config_file(const EFI_LOADED_IMAGE *image, struct boot_info *boot)
{
    EFI_FILE_HANDLE root = LibOpenRoot(image->DeviceHandle), file;

    if (!root)
        return EFI_SUCCESS; /* loaded from the network */

    EFI_STATUS status = root->Open(root, &file, L"ptwake.cfg", EFI_FILE_MODE_READ, 0);

    if (!EFI_ERROR(status)) {
        status = read_whole(file, boot);
        file->Close(file);
    }
    root->Close(root);
    return status == EFI_NOT_FOUND ? EFI_SUCCESS : status;
}

static void append(struct boot_info *boot, const CHAR16 *text, UINTN length)
{
    for (UINTN i = 0; i < length; i++, boot->command_line_size++)
        if (boot->command_line_size < sizeof(boot->command_line))
            boot->command_line[boot->command_line_size] = (char)(text[i] > '~' ? '?' : text[i]);
}

void read_load_options(EFI_HANDLE handle, const EFI_LOADED_IMAGE *image, struct boot_info *boot)
{
    EFI_SHELL_PARAMETERS_PROTOCOL *shell;
    const CHAR16 *text = image->LoadOptions;

    if (!EFI_ERROR(BS->HandleProtocol(handle, &(EFI_GUID)EFI_SHELL_PARAMETERS_PROTOCOL_GUID,
                                      (void **)&shell))) {
        for (UINTN i = 1; i < shell->Argc; i++) {
            append(boot, shell->Argv[i], StrLen(shell->Argv[i]));
            append(boot, L" ", 1);
        }
    } else if (image->LoadOptionsSize >= sizeof(*text) && text[0] >= ' ' && text[0] <= '~') {
        /* Anything else is a boot manager's binary data, such as the GUID of an automatic entry. */
        append(boot, text, StrnLen(text, image->LoadOptionsSize / sizeof(*text)));
    }
}
