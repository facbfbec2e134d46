/* Takes the place of the kernel's header of this name: the instructions go to the stand-in board.
 */
#pragma once

#include "tools/acpi_check/board/board.h"

struct cpuid {
    uint32_t eax, ebx, ecx, edx;
};

/* The ACPI code asks only for the width of a physical address. */
#define cpuid(leaf, subleaf) ((struct cpuid){.eax = BOARD_ADDRESS_BITS})

#define inb(port) board_in(port, 1)
#define inw(port) board_in(port, 2)
#define inl(port) board_in(port, 4)
#define outb(port, value) board_out(port, 1, value)
#define outw(port, value) board_out(port, 2, value)
#define outl(port, value) board_out(port, 4, value)
#define read_tsc() board_read_clock()

/* The board has one CPU, with no caches and no interrupts. */
#define flush_caches() ((void)0)
#define irq_save() false
#define irq_restore(were_enabled) ((void)(were_enabled))
