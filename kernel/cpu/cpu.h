/* What each CPU owns: its descriptor tables, its emergency stacks and its per-CPU variables. */
#pragma once

#include "kernel/cpu/x86.h"

enum selector { SELECTOR_CODE = 0x08, SELECTOR_DATA = 0x10, SELECTOR_TSS = 0x18 };
enum { GDT_ENTRIES = SELECTOR_TSS / 8 + 2 };

/* Traps that can come at any instruction, or with a broken stack, get a stack of their own. */
enum trap_stack { STACK_DOUBLE_FAULT, STACK_NMI, STACK_MACHINE_CHECK, TRAP_STACKS };
#define TRAP_STACK_SIZE (16 * KIB)

struct tss {
    uint32_t reserved0;
    uint64_t rsp[3];
    uint64_t reserved1;
    uint64_t ist[7];
    uint64_t reserved2;
    uint16_t reserved3;
    uint16_t io_map_base;
} PACKED;

struct cpu {
    struct cpu *self; /* first, so that it is at GS:0 */
    unsigned index;
    uintptr_t per_cpu_offset;
    uint64_t gdt[GDT_ENTRIES];
    struct tss tss;
    _Alignas(16) uint8_t trap_stacks[TRAP_STACKS][TRAP_STACK_SIZE];
};

static inline struct cpu *this_cpu(void)
{
    struct cpu *cpu;

    __asm__ volatile("mov %%gs:0, %0" : "=r"(cpu));
    return cpu;
}

/* A PER_CPU variable starts as zeros, and is reached only through this_cpu_ptr(). */
#define PER_CPU __attribute__((section(".bss.per_cpu")))
#define this_cpu_ptr(pointer) ((typeof(pointer))((uintptr_t)(pointer) + this_cpu()->per_cpu_offset))

/* Gives the boot CPU its tables and control registers. Faults are reported from here on. */
void cpu_init_boot(void);

/* Loads the GDT, segments, TSS, IDT and GS base of `cpu` into the calling CPU. */
void cpu_load_tables(struct cpu *cpu);
