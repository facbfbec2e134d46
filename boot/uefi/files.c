#include "boot/uefi/files.h"

static union {
    EFI_FILE_INFO info;
    char room[sizeof(EFI_FILE_INFO) + FILE_NAME_MAX * sizeof(CHAR16)];
} entry;

static CHAR16 *widen(CHAR16 wide[FILE_NAME_MAX], const char *name)
{
    size_t length = 0;

    for (; name[length] && length < FILE_NAME_MAX - 1; length++)
        wide[length] = (uint8_t)name[length];
    wide[length] = 0;
    return wide;
}

EFI_STATUS file_open(EFI_FILE_HANDLE folder, const char *name, enum file_mode mode,
                     EFI_FILE_HANDLE *file)
{
    UINT64 bits = EFI_FILE_MODE_READ | (mode >= FILE_WRITE ? EFI_FILE_MODE_WRITE : 0) |
                  (mode >= FILE_CREATE ? EFI_FILE_MODE_CREATE : 0);
    CHAR16 wide[FILE_NAME_MAX];
    EFI_STATUS status = folder ? folder->Open(folder, file, widen(wide, name), bits,
                                              mode == FOLDER_CREATE ? EFI_FILE_DIRECTORY : 0)
                               : EFI_NO_MEDIA;

    if (EFI_ERROR(status))
        *file = NULL;
    return status;
}

bool file_exists(EFI_FILE_HANDLE folder, const char *name)
{
    EFI_FILE_HANDLE file;

    file_open(folder, name, FILE_READ, &file);
    if (file)
        file->Close(file);
    return file;
}

static bool get_info(EFI_FILE_HANDLE file)
{
    return !EFI_ERROR(file->GetInfo(file, &GenericFileInfo, &(UINTN){sizeof(entry)}, &entry));
}

uint64_t file_size(EFI_FILE_HANDLE file)
{
    return get_info(file) ? entry.info.FileSize : 0;
}

EFI_STATUS file_write(EFI_FILE_HANDLE file, const void *data, size_t size)
{
    UINTN written = size;
    EFI_STATUS status = file->Write(file, &written, (void *)data);

    return !EFI_ERROR(status) && written != size ? EFI_VOLUME_FULL : status;
}

EFI_STATUS close_or_delete(EFI_FILE_HANDLE file, EFI_STATUS status)
{
    if (!EFI_ERROR(status))
        status = file->Flush(file);
    if (EFI_ERROR(status))
        file->Delete(file);
    else
        file->Close(file);
    return status;
}

EFI_STATUS file_put(EFI_FILE_HANDLE folder, const char *name, const void *data, size_t size)
{
    EFI_FILE_HANDLE file;

    file_delete(folder, name);

    EFI_STATUS status = file_open(folder, name, FILE_CREATE, &file);

    return file ? close_or_delete(file, file_write(file, data, size)) : status;
}

void file_delete(EFI_FILE_HANDLE folder, const char *name)
{
    EFI_FILE_HANDLE file;

    file_open(folder, name, FILE_WRITE, &file);
    if (file)
        file->Delete(file);
}

void file_move(EFI_FILE_HANDLE folder, const char *name, const char *path)
{
    EFI_FILE_HANDLE file;

    file_open(folder, name, FILE_WRITE, &file);
    if (!file)
        return;
    if (get_info(file)) {
        entry.info.Size = SIZE_OF_EFI_FILE_INFO + StrSize(widen(entry.info.FileName, path));
        file->SetInfo(file, &GenericFileInfo, entry.info.Size, &entry);
    }
    file->Close(file);
}

const char *folder_next_name(EFI_FILE_HANDLE folder)
{
    static char name[FILE_NAME_MAX];
    const CHAR16 *wide = entry.info.FileName;
    UINTN size = sizeof(entry);
    size_t length = 0;

    if (EFI_ERROR(folder->Read(folder, &size, &entry)) || !size)
        return NULL;
    for (; wide[length] && length < FILE_NAME_MAX - 1; length++)
        name[length] = (char)(wide[length] > '~' ? '?' : wide[length]);
    name[length] = '\0';
    return name;
}
