/* Descriptor tables, traps and the local APIC. */
#include "tests/host/emulator/guest/guest.h"

#define APIC_PAGE 0xfee00000UL
#define MSR_STAR 0xc0000081
#define MSR_LSTAR 0xc0000082
#define MSR_FMASK 0xc0000084
#define MSR_TSC_AUX 0xc0000103

enum { CODE_64 = 0x10, SYSRET_BASE = 0x18, FIRST_TASK = 6, STUB_BYTES = 16, FLAG_IF = 0x200 };
enum { MSR_APIC_BASE = 0x1b, X2APIC_ENABLE = 0x400, X2APIC_MSRS = 0x800, APIC_ENABLE = 0x1ff };
enum { VECTOR_BREAKPOINT = 3, FIRST_INTERRUPT = 32, FIRST_SOFTWARE = 0x80 };
enum { SEND_INIT = 0x4500, SEND_STARTUP = 0x4600, PIC_MASK = 0x21, SECOND_PIC_MASK = 0xa1 };

struct trap_frame {
    uint64_t r11, others[8], vector, error, rip;
};

struct __attribute__((packed)) task_state {
    uint32_t reserved;
    uint64_t ring_0_stack, unused[11];
    uint32_t io_map;
};

extern char trap_stubs[], syscall_entry[], trampoline[], trampoline_end[];
extern uint64_t gdt[];

volatile unsigned traps[256];
static bool x2apic;

uint32_t apic_read(unsigned offset)
{
    return x2apic ? rdmsr(X2APIC_MSRS + offset / 16) : *(volatile uint32_t *)(APIC_PAGE + offset);
}

void apic_write(unsigned offset, uint32_t value)
{
    if (x2apic)
        wrmsr(X2APIC_MSRS + offset / 16, value);
    else
        *(volatile uint32_t *)(APIC_PAGE + offset) = value;
}

void apic_use_x2apic(void)
{
    wrmsr(MSR_APIC_BASE, rdmsr(MSR_APIC_BASE) | X2APIC_ENABLE);
    x2apic = true;
}

void on_trap(struct trap_frame *frame)
{
    __atomic_add_fetch(&traps[frame->vector], 1, __ATOMIC_RELAXED);
    if (frame->vector == VECTOR_NMI || frame->vector == VECTOR_BREAKPOINT)
        return;
    if (frame->vector < FIRST_INTERRUPT)
        frame->rip = frame->r11;
    else if (frame->vector < FIRST_SOFTWARE)
        apic_write(APIC_EOI, 0);
}

static void load_idt(void)
{
    static uint64_t idt[256][2];
    struct __attribute__((packed)) {
        uint16_t limit;
        void *base;
    } pointer = {sizeof(idt) - 1, idt};

    for (uint64_t vector = 0; vector < 256; vector++) {
        uint64_t stub = (uintptr_t)trap_stubs + vector * STUB_BYTES;

        /* An interrupt gate that ring 3 may use. */
        idt[vector][0] = stub >> 16 << 48 | 0xeeUL << 40 | CODE_64 << 16 | (stub & 0xffff);
    }
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

static void load_task_state(unsigned cpu)
{
    static struct task_state tasks[MAX_CPUS];
    static char stacks[MAX_CPUS][PAGE];
    uint16_t slot = FIRST_TASK + 2 * cpu, selector = slot * sizeof(*gdt);

    tasks[cpu].ring_0_stack = (uintptr_t)stacks[cpu] + PAGE;
    gdt[slot] = 0x89UL << 40 | (uintptr_t)&tasks[cpu] << 16 | (sizeof(*tasks) - 1);
    __asm__ volatile("ltr %0" : : "r"(selector) : "memory");
}

void cpu_init(unsigned cpu)
{
    load_idt();
    load_task_state(cpu);
    wrmsr(MSR_TSC_AUX, cpu);
    wrmsr(MSR_STAR, (uint64_t)SYSRET_BASE << 48 | (uint64_t)CODE_64 << 32);
    wrmsr(MSR_LSTAR, (uintptr_t)syscall_entry);
    wrmsr(MSR_FMASK, FLAG_IF);
    apic_write(APIC_SPURIOUS, APIC_ENABLE);
    if (cpu != 0)
        return;
    outb(PIC_MASK, 0xff);
    outb(SECOND_PIC_MASK, 0xff);
    for (long i = 0; i < trampoline_end - trampoline; i++)
        ((volatile char *)TRAMPOLINE)[i] = trampoline[i];
}

unsigned cpu_number(void)
{
    return rdmsr(MSR_TSC_AUX);
}

void cpu_start(unsigned cpu)
{
    apic_write(APIC_DESTINATION, cpu << 24);
    apic_write(APIC_COMMAND, SEND_INIT);
    apic_write(APIC_COMMAND, SEND_STARTUP | TRAMPOLINE / PAGE);
}
