/* What each CPU owns: its descriptor tables, its emergency stacks and its per-CPU variables. */
#pragma once

#include "kernel/cpu/x86.h"

/* In the order that SYSCALL and SYSRET dictate. */
enum selector {
    SELECTOR_CODE = 0x08,
    SELECTOR_DATA = 0x10,
    SELECTOR_USER_DATA = 0x18,
    SELECTOR_USER_CODE = 0x20,
    SELECTOR_TSS = 0x28,
};
enum { SELECTOR_RING3 = 3, GDT_ENTRIES = SELECTOR_TSS / 8 + 2 };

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

enum cpu_state { CPU_OFFLINE, CPU_ONLINE, CPU_LEAVING };

struct cpu {
    /* Assembly code knows the places of these three. */
    struct cpu *self;
    uintptr_t kernel_rsp;
    uint32_t apic_id;

    struct thread *thread;
    struct space *space; /* the one in CR3, or NULL */
    unsigned preempt_count;
    bool must_reschedule;
    unsigned index;
    enum cpu_state state;
    uintptr_t per_cpu_offset;
    uint64_t gdt[GDT_ENTRIES];
    struct tss tss;
    _Alignas(16) uint8_t trap_stacks[TRAP_STACKS][TRAP_STACK_SIZE];
};

/* CPU 0. Its per-CPU variables are the ones in the image. */
extern struct cpu boot_cpu;

/* It stays true only while the caller is pinned, or has preemption or interrupts off. */
static inline struct cpu *this_cpu(void)
{
    struct cpu *cpu;

    __asm__ volatile("mov %%gs:0, %0" : "=r"(cpu));
    return cpu;
}

/* A PER_CPU variable starts as zeros, and is reached only through these two. */
#define PER_CPU __attribute__((section(".bss.per_cpu")))
#define per_cpu_ptr(pointer, cpu) ((typeof(pointer))((uintptr_t)(pointer) + (cpu)->per_cpu_offset))
#define this_cpu_ptr(pointer) per_cpu_ptr(pointer, this_cpu())

/* Gives the boot CPU its tables and control registers. Faults are reported from here on. */
void cpu_init_boot(void);

/* The structure and per-CPU variables of another CPU, for good. NULL if memory is short. */
struct cpu *cpu_allocate(void);

/* Gives the calling CPU, which has just started, the tables and control registers of `cpu`. */
void cpu_init(struct cpu *cpu);

/* Loads the GDT, segments, TSS, IDT and GS base of `cpu` into the calling CPU. */
void cpu_load_tables(struct cpu *cpu);
