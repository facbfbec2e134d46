/*
 * A small guest for testing the emulator on QEMU's `pc` machine. Its command line is a scenario's
 * name and `name=hex` words. It reports `name=hex` lines on the debug console and judges nothing.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    OUTPUT_BASE = 0x560,
    OUTPUT_MASK_PTRS = 0x561,
    RTIT_CTL = 0x570,
    RTIT_STATUS = 0x571,
    CR3_MATCH = 0x572,
    ADDR0_A = 0x580,
    ADDR0_B = 0x581,
};

enum { TRACE_EN = 1, TRACE_OS = 4, TRACE_TOPA = 0x100, TRACE_BRANCHES = 0x2000 };
enum { TRACE_KERNEL = TRACE_EN | TRACE_OS | TRACE_BRANCHES };

enum {
    APIC_EOI = 0xb0,
    APIC_SPURIOUS = 0xf0,
    APIC_COMMAND = 0x300,
    APIC_DESTINATION = 0x310,
    APIC_LVT_TIMER = 0x320,
    APIC_LVT_PERFORMANCE = 0x340,
    APIC_TIMER_COUNT = 0x380,
    APIC_TIMER_DIVIDE = 0x3e0,
};

enum { VECTOR_NMI = 2, VECTOR_TIMER = 0x30, DELIVER_NMI = 0x400, MASKED = 0x10000 };
enum { MAX_CPUS = 4, PAGE = 4096, TRAMPOLINE = 0x20000, BUFFERS = 0x2000000 };

static inline void outb(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port) : "memory");
}

static inline void outw(uint16_t port, uint16_t value)
{
    __asm__ volatile("outw %0, %1" : : "a"(value), "Nd"(port) : "memory");
}

static inline uint8_t inb(uint16_t port)
{
    uint8_t value;

    __asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

static inline uint64_t rdmsr(uint32_t msr)
{
    uint32_t low, high;

    __asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr) : "memory");
    return (uint64_t)high << 32 | low;
}

static inline void wrmsr(uint32_t msr, uint64_t value)
{
    __asm__ volatile("wrmsr" : : "c"(msr), "a"((uint32_t)value), "d"(value >> 32) : "memory");
}

/* main.c */
uint64_t argument(const char *name); /* 0 if absent */
void report(const char *name, uint64_t value);
void report_msrs(void);
__attribute__((noreturn)) void finish(void);

/* cpu.c */
extern volatile unsigned traps[256]; /* how often each vector was taken */
void cpu_init(unsigned cpu);
unsigned cpu_number(void);
void cpu_start(unsigned cpu); /* INIT and SIPI; it enters the same scenario */
void apic_use_x2apic(void);
uint32_t apic_read(unsigned offset);
void apic_write(unsigned offset, uint32_t value);

/* workload.c: short blocks that end in every kind of near branch. Returns a checksum. */
uint32_t workload(uint32_t seed, unsigned rounds);

/* transfers.asm */
void recorded_run(uint64_t ctl, void (*work)(void));
bool try_wrmsr(uint32_t msr, uint64_t value);
bool try_rdmsr(uint32_t msr);
bool try_ptwrites(const uint64_t values[3]);
void visit_ring_3(void *stack);
void visit_32_bit_code(void);
void provoke_faults(void);
void branch_to_next(void);
void restart_blocks(void *scratch);
void visit_island(void *root);

/* Scenarios. Each is entered again by another CPU, after a wake and after a reset. */
void scenario_flow(void);
void scenario_packets(void);
void scenario_bench(void);
void scenario_identify(void);
void scenario_pmi(void);
void scenario_sleep(void);
void scenario_reset(void);
void scenario_init(void);
void scenario_counter(void);
void scenario_idle(void);
