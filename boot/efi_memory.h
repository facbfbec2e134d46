/* UEFI's memory map, which reaches us from our own loader or through GRUB. */
#pragma once

#include "kernel/mm/memory_map.h"

void efi_memory_convert(const void *descriptors, size_t size, size_t descriptor_size,
                        struct memory_map *map);
