/*
 * A stand-in for a PC. The RTC, the embedded controller and ACPI's fixed registers behave as real
 * ones do, wherever the tables put them. Everything else is plain memory.
 */
#pragma once

#include "kernel/lib/base.h"

enum { BOARD_ADDRESS_BITS = 46 };

/* What plain memory holds until it is written. Set it first of all. */
extern uint8_t board_fill;

/* Physical address 0. Only what board_map() has been asked for can be touched. */
extern char *board_memory;

void board_memory_init(void);
void *board_map(phys_t start, uint64_t size);

/* Beyond what AML on this board comes to address: the ports, PCI, and the kernel's own RAM. */
#define BOARD_PORTS UINT64_C(0x200000000000)
#define BOARD_PCI UINT64_C(0x210000000000)
#define BOARD_RAM UINT64_C(0x220000000000)

/* Sizes are in bytes. */
uint32_t board_in(uint16_t port, unsigned size);
void board_out(uint16_t port, unsigned size, uint32_t value);

/* Virtual nanoseconds. They pass only when the kernel waits, or reads the clock. */
extern uint64_t board_now_ns;
uint64_t board_read_clock(void);

/* Called at the write of SLP_EN, when the board has slept and woken. It must not return. */
extern void (*board_waking_vector)(unsigned sleep_type, bool by_alarm);
