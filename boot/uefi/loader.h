/* The parts of the UEFI loader that gather a struct boot_info. */
#pragma once

#include <efi.h>
#include <efilib.h>

#include "kernel/boot_info.h"

/* A missing file is no error: the defaults apply. */
EFI_STATUS read_config_file(const EFI_LOADED_IMAGE *image, struct boot_info *boot);
void read_load_options(EFI_HANDLE handle, const EFI_LOADED_IMAGE *image, struct boot_info *boot);

void find_framebuffer(struct framebuffer *framebuffer);
