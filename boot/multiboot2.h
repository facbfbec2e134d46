#pragma once

#include "kernel/boot_info.h"

/* Fills a zeroed `boot` from Multiboot2's boot information. A module is taken as ptwake.cfg. */
void multiboot2_read(const void *information, struct boot_info *boot);
