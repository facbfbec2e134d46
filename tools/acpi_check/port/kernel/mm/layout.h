/* Takes the place of the kernel's header of this name: the direct map is the stand-in board's. */
#pragma once

#include "tools/acpi_check/board/board.h"

#define DIRECT_MAP_SIZE BIT(BOARD_ADDRESS_BITS)
#define LOW_MEMORY_END MIB

static inline void *phys_to_virt(phys_t address)
{
    return board_memory + address;
}

static inline phys_t virt_to_phys(const void *pointer)
{
    return (const char *)pointer - board_memory;
}
