/* The page of real-mode code that takes a CPU from reset to long mode. */
#pragma once

#include "kernel/lib/base.h"

/*
 * At a wake, SeaBIOS borrows this page to start the other CPUs, and gives it back without waiting
 * for them. If it is free, installing the trampoline leaves code there that halts a late one.
 */
#define TRAMPOLINE_PARKING_PAGE (64 * KIB)

enum { BIOS_SEGMENT_START = 0xf0000, BIOS_SEGMENT_SIZE = 0x10000 };

/* Under BIOS: has that code jump to a halt loop in the BIOS's segment, if there is one. */
void trampoline_park_in_bios(const uint8_t bios[BIOS_SEGMENT_SIZE]);

/* Where it goes: a free page below 1 MiB, or 0 if the memory map has none. */
phys_t trampoline_address(void);

/* Copies it afresh. It will jump to `entry` on the boot page tables, with no stack and no IDT. */
void trampoline_install(void (*entry)(void));
