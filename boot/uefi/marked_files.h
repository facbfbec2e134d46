/* The loader's side of the marked files (kernel/record/marked.h). `root` may be NULL. */
#pragma once

#include "boot/uefi/loader.h"

/* Finds out how `device`, the volume that the loader came from, is connected. Call it first. */
void stick_locate(EFI_HANDLE device, struct stick_info *stick);

/*
 * Makes a file with room for a stream of `size` bytes, marks it with `stick->run_id`, and lists it
 * in `stick`. If the kernel could not write to it there is none, and `stick->obstacle` says why.
 */
bool marked_file_create(EFI_FILE_HANDLE root, enum marked_kind kind, uint64_t size,
                        struct stick_info *stick);

/* For a run that goes on after a restart: lists the file that an earlier boot made. */
bool marked_file_find(enum marked_kind kind, struct stick_info *stick);

/* The stream, as far as it is whole, in memory for FreePool(). No data if it is empty. */
struct slice marked_file_read(EFI_FILE_HANDLE root, enum marked_kind kind, uint64_t run_id);

/* Whatever its first sector holds. False if there is no such file. */
bool marked_file_read_first(EFI_FILE_HANDLE root, enum marked_kind kind,
                            struct marked_sector *into);

/* Makes the stream empty, and leaves the file where it lies. */
bool marked_file_empty(EFI_FILE_HANDLE root, enum marked_kind kind, uint64_t run_id);

void marked_file_delete(EFI_FILE_HANDLE root, enum marked_kind kind);
