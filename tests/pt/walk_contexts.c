/* Walks whose middle third takes place in another context. Interrupts must be off. */
#include "drivers/pt/registers.h"
#include "kernel/cpu/cpu.h"
#include "kernel/cpu/msr.h"
#include "kernel/lib/string.h"
#include "tests/pt/walk.h"

#define EFER_SYSCALL BIT(0)
#define DESCRIPTOR_RING_1 BIT(45)

/* Ring 1 is "User" to the trace but supervisor to paging, so it can run the kernel's own code. */
enum { RING_1_CODE = GDT_ENTRIES, RING_1_DATA, RING_1_GDT_ENTRIES };

void walk_in_ring_1(const uint8_t *steps, size_t count, uint64_t code, uint64_t stack);

static void walk_in_thirds(const uint8_t *steps, size_t count, walk_body *middle, uint64_t argument)
{
    size_t third = count / 3;

    walk(steps, third, 0);
    middle(steps + third, third, argument);
    walk(steps + 2 * third, count - 2 * third, 0);
}

static void load_gdt(const uint64_t *gdt, size_t entries)
{
    struct table_pointer pointer = {entries * sizeof(*gdt) - 1, (uintptr_t)gdt};

    __asm__ volatile("lgdt %0" : : "m"(pointer) : "memory");
}

static void in_ring_1(const uint8_t *steps, size_t count, uint64_t unused)
{
    static const uint32_t msrs[] = {MSR_EFER, MSR_STAR, MSR_LSTAR, MSR_FMASK};
    uint64_t saved[ARRAY_SIZE(msrs)], gdt[RING_1_GDT_ENTRIES];

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(msrs); i++)
        saved[i] = msr_read(msrs[i]);
    msr_write(MSR_EFER, msr_read(MSR_EFER) | EFER_SYSCALL);
    msr_write(MSR_STAR, (uint64_t)SELECTOR_CODE << 32);
    msr_write(MSR_FMASK, 0);
    memcpy(gdt, this_cpu()->gdt, sizeof(this_cpu()->gdt));
    gdt[RING_1_CODE] = gdt[SELECTOR_CODE / 8] | DESCRIPTOR_RING_1;
    gdt[RING_1_DATA] = gdt[SELECTOR_DATA / 8] | DESCRIPTOR_RING_1;
    load_gdt(gdt, RING_1_GDT_ENTRIES);

    walk_in_ring_1(steps, count, 8 * RING_1_CODE + 1, 8 * RING_1_DATA + 1);

    load_gdt(this_cpu()->gdt, GDT_ENTRIES);
    for (size_t i = 0; i < ARRAY_SIZE(msrs); i++)
        msr_write(msrs[i], saved[i]);
}

static void with_cr3(const uint8_t *steps, size_t count, uint64_t cr3)
{
    uint64_t own = read_cr3();

    write_cr3(cr3);
    walk(steps, count, 0);
    write_cr3(own);
}

/* A write that faults leaves a trace that the judges find wrong. */
static void paused(const uint8_t *steps, size_t count, uint64_t unused)
{
    uint64_t ctl = msr_read(IA32_RTIT_CTL);

    (void)unused;
    msr_try_write(IA32_RTIT_CTL, ctl & ~RTIT_CTL_TRACE_EN);
    walk(steps, count, 0);
    msr_try_write(IA32_RTIT_CTL, ctl);
}

void walk_via_ring_1(const uint8_t *steps, size_t count, uint64_t argument)
{
    walk_in_thirds(steps, count, in_ring_1, argument);
}

void walk_via_cr3(const uint8_t *steps, size_t count, uint64_t argument)
{
    walk_in_thirds(steps, count, with_cr3, argument);
}

void walk_via_pause(const uint8_t *steps, size_t count, uint64_t argument)
{
    walk_in_thirds(steps, count, paused, argument);
}
