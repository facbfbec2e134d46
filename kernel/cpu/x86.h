/* Single x86 instructions, and the bits of the control registers. */
#pragma once

#include "kernel/lib/base.h"

#define CACHE_LINE_SIZE 64

#define CR0_WP BIT(16)
#define CR4_MCE BIT(6)
#define CR4_OSFXSR BIT(9)
#define CR4_OSXMMEXCPT BIT(10)
#define RFLAGS_IF BIT(9)

/* For a variable that another CPU may be using. */
#define load_acquire(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define store_release(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)
#define compare_and_swap(variable, from, to) __sync_bool_compare_and_swap(&(variable), from, to)

struct cpuid {
    uint32_t eax, ebx, ecx, edx;
};

static inline struct cpuid cpuid_unchecked(uint32_t leaf, uint32_t subleaf)
{
    struct cpuid r;

    __asm__ volatile("cpuid"
                     : "=a"(r.eax), "=b"(r.ebx), "=c"(r.ecx), "=d"(r.edx)
                     : "a"(leaf), "c"(subleaf));
    return r;
}

/* All zeros for a leaf that the CPU lacks; the instruction itself would answer for another. */
static inline struct cpuid cpuid(uint32_t leaf, uint32_t subleaf)
{
    if (leaf > cpuid_unchecked(leaf & 0xc0000000, 0).eax)
        return (struct cpuid){0};
    return cpuid_unchecked(leaf, subleaf);
}

#define DEFINE_REGISTER_ACCESS(name)                                    \
    static inline uint64_t read_##name(void)                            \
    {                                                                   \
        uint64_t value;                                                 \
        __asm__ volatile("mov %%" #name ", %0" : "=r"(value));          \
        return value;                                                   \
    }                                                                   \
    static inline void write_##name(uint64_t value)                     \
    {                                                                   \
        __asm__ volatile("mov %0, %%" #name : : "r"(value) : "memory"); \
    }

DEFINE_REGISTER_ACCESS(cr0)
DEFINE_REGISTER_ACCESS(cr2)
DEFINE_REGISTER_ACCESS(cr3)
DEFINE_REGISTER_ACCESS(cr4)
DEFINE_REGISTER_ACCESS(cr8)
DEFINE_REGISTER_ACCESS(dr0)
DEFINE_REGISTER_ACCESS(dr1)
DEFINE_REGISTER_ACCESS(dr2)
DEFINE_REGISTER_ACCESS(dr3)
DEFINE_REGISTER_ACCESS(dr6)
DEFINE_REGISTER_ACCESS(dr7)

#define DEFINE_PORT_ACCESS(suffix, type)                                                 \
    static inline type in##suffix(uint16_t port)                                         \
    {                                                                                    \
        type value;                                                                      \
        __asm__ volatile("in" #suffix " %1, %0" : "=a"(value) : "Nd"(port) : "memory");  \
        return value;                                                                    \
    }                                                                                    \
    static inline void out##suffix(uint16_t port, type value)                            \
    {                                                                                    \
        __asm__ volatile("out" #suffix " %0, %1" : : "a"(value), "Nd"(port) : "memory"); \
    }

DEFINE_PORT_ACCESS(b, uint8_t)
DEFINE_PORT_ACCESS(w, uint16_t)
DEFINE_PORT_ACCESS(l, uint32_t)

static inline uint64_t read_tsc(void)
{
    return __builtin_ia32_rdtsc();
}

static inline void cpu_relax(void)
{
    __asm__ volatile("pause" : : : "memory");
}

static inline void memory_fence(void)
{
    __asm__ volatile("mfence" : : : "memory");
}

static inline void flush_caches(void)
{
    __asm__ volatile("wbinvd" : : : "memory");
}

static inline void irq_enable(void)
{
    __asm__ volatile("sti" : : : "memory");
}

static inline void irq_disable(void)
{
    __asm__ volatile("cli" : : : "memory");
}

static inline bool irq_enabled(void)
{
    return __builtin_ia32_readeflags_u64() & RFLAGS_IF;
}

/* Disables interrupts. Returns whether they were enabled, for irq_restore(). */
static inline bool irq_save(void)
{
    bool were_enabled = irq_enabled();

    irq_disable();
    return were_enabled;
}

static inline void irq_restore(bool were_enabled)
{
    if (were_enabled)
        irq_enable();
}

/* Call with interrupts off. STI holds them back for one instruction, so none slips past the HLT. */
static inline void cpu_wait_for_interrupt(void)
{
    __asm__ volatile("sti; hlt; cli" : : : "memory");
}

static inline NORETURN void cpu_halt(void)
{
    for (;;)
        __asm__ volatile("cli; hlt");
}

/* The operand of LGDT and LIDT. */
struct table_pointer {
    uint16_t limit;
    uint64_t base;
} PACKED;

static inline void load_idt(struct table_pointer table)
{
    __asm__ volatile("lidt %0" : : "m"(table) : "memory");
}

/* With no IDT, a breakpoint ends in a shutdown, which the chipset turns into a reset. */
static inline NORETURN void cpu_triple_fault(void)
{
    load_idt((struct table_pointer){0});
    __asm__ volatile("int3");
    cpu_halt();
}
