/* Files on the stick, through firmware's file system. A `folder` may be NULL: then all fails. */
#pragma once

#include "boot/uefi/loader.h"

enum { FILE_NAME_MAX = 256 };

/* FILE_WRITE fails on a read-only stick. The last two open what is there, or make it. */
enum file_mode { FILE_READ, FILE_WRITE, FILE_CREATE, FOLDER_CREATE };

/* `*file` is NULL after a failure. */
EFI_STATUS file_open(EFI_FILE_HANDLE folder, const char *name, enum file_mode mode,
                     EFI_FILE_HANDLE *file);
bool file_exists(EFI_FILE_HANDLE folder, const char *name);
uint64_t file_size(EFI_FILE_HANDLE file);
EFI_STATUS file_write(EFI_FILE_HANDLE file, const void *data, size_t size);

/* Keeps the file or folder only if `status` is good and it has reached the stick. */
EFI_STATUS close_or_delete(EFI_FILE_HANDLE file, EFI_STATUS status);

/* Writes a whole file, or leaves none. */
EFI_STATUS file_put(EFI_FILE_HANDLE folder, const char *name, const void *data, size_t size);

/* A folder is deleted only if it is empty. */
void file_delete(EFI_FILE_HANDLE folder, const char *name);

/* `path` starts at the stick's root, with a backslash. */
void file_move(EFI_FILE_HANDLE folder, const char *name, const char *path);

/* The folder's next name, which lasts until the next call, or NULL. */
const char *folder_next_name(EFI_FILE_HANDLE folder);
