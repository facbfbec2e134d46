/* started.bin, at the root of the stick. `root` may be NULL. */
#include "boot/uefi/loader.h"

static EFI_FILE_HANDLE open_file(EFI_FILE_HANDLE root, UINT64 create)
{
    UINT64 mode = EFI_FILE_MODE_READ | EFI_FILE_MODE_WRITE | create;
    EFI_FILE_HANDLE file;

    return root && !EFI_ERROR(root->Open(root, &file, L"started.bin", mode, 0)) ? file : NULL;
}

void write_started_file(EFI_FILE_HANDLE root, const struct short_verdict *started)
{
    EFI_FILE_HANDLE file = open_file(root, EFI_FILE_MODE_CREATE);
    UINTN size = sizeof(*started);

    if (file)
        close_or_delete(file, file->Write(file, &size, (void *)started));
}

bool read_started_file(EFI_FILE_HANDLE root, struct short_verdict *started)
{
    EFI_FILE_HANDLE file = open_file(root, 0);
    UINTN size = sizeof(*started);

    if (!file)
        return false;

    EFI_STATUS status = file->Read(file, &size, started);

    file->Close(file);
    return !EFI_ERROR(status) && size == sizeof(*started) && verdict_valid(started);
}

void delete_started_file(EFI_FILE_HANDLE root)
{
    EFI_FILE_HANDLE file = open_file(root, 0);

    if (file)
        file->Delete(file);
}
