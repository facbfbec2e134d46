/* UEFI's runtime services, called at their physical addresses, to store the verdict. */
#pragma once

#include "kernel/lib/base.h"

/* Takes the memory that a call needs now, since a panic may come when none is free. */
void uefi_runtime_init(phys_t system_table);
