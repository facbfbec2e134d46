#include "kernel/cpu/cpu.h"

#include "kernel/cpu/msr.h"
#include "kernel/cpu/trap.h"
#include "kernel/lib/string.h"
#include "kernel/mm/page.h"

#define DESCRIPTOR_CODE64 UINT64_C(0x00af9b000000ffff)
#define DESCRIPTOR_DATA UINT64_C(0x00cf93000000ffff)
#define DESCRIPTOR_RING3 (UINT64_C(3) << 45)
#define DESCRIPTOR_IDLE_TSS (UINT64_C(0x89) << 40)

_Static_assert(offsetof(struct cpu, kernel_rsp) == 8 && offsetof(struct cpu, apic_id) == 16,
               "see layout.inc");

extern char per_cpu_start[], per_cpu_end[];

struct cpu boot_cpu;

/* Written afresh before each LTR, which refuses a descriptor that an earlier one marked busy. */
static void describe_tss(struct cpu *cpu)
{
    uint64_t base = (uintptr_t)&cpu->tss;
    uint64_t *descriptor = &cpu->gdt[SELECTOR_TSS / 8];

    descriptor[0] = (sizeof(cpu->tss) - 1) | (base & 0xffffff) << 16 | DESCRIPTOR_IDLE_TSS |
                    (base >> 24 & 0xff) << 56;
    descriptor[1] = base >> 32;
}

void cpu_load_tables(struct cpu *cpu)
{
    struct table_pointer gdt = {sizeof(cpu->gdt) - 1, (uintptr_t)cpu->gdt};

    describe_tss(cpu);
    __asm__ volatile("lgdt %0\n"
                     "pushq %1; pushq $1f; lretq; 1:\n"
                     "mov %2, %%ss; mov %2, %%ds; mov %2, %%es\n"
                     "mov %3, %%fs; mov %3, %%gs; lldt %w3\n"
                     "ltr %w4"
                     :
                     : "m"(gdt), "i"(SELECTOR_CODE), "r"(SELECTOR_DATA), "r"(0), "r"(SELECTOR_TSS)
                     : "memory");
    msr_write(MSR_GS_BASE, (uintptr_t)cpu); /* after the selector, whose load clears it */
    trap_load_idt();
}

static void build_tables(struct cpu *cpu)
{
    cpu->self = cpu;
    cpu->gdt[SELECTOR_CODE / 8] = DESCRIPTOR_CODE64;
    cpu->gdt[SELECTOR_DATA / 8] = DESCRIPTOR_DATA;
    cpu->gdt[SELECTOR_USER_DATA / 8] = DESCRIPTOR_DATA | DESCRIPTOR_RING3;
    cpu->gdt[SELECTOR_USER_CODE / 8] = DESCRIPTOR_CODE64 | DESCRIPTOR_RING3;
    cpu->tss.io_map_base = sizeof(cpu->tss);
    for (int stack = 0; stack < TRAP_STACKS; stack++)
        cpu->tss.ist[stack] = (uintptr_t)cpu->trap_stacks[stack] + TRAP_STACK_SIZE;
}

struct cpu *cpu_allocate(void)
{
    size_t variables = align_up(sizeof(struct cpu), CACHE_LINE_SIZE);
    size_t size = align_up(variables + (per_cpu_end - per_cpu_start), PAGE_SIZE);
    /* A CPU starts on the boot page tables, which reach no further. */
    phys_t memory = page_alloc_within(size, PAGE_SIZE, 0, 4 * GIB);

    if (!memory)
        return NULL;

    struct cpu *cpu = memset(phys_to_virt(memory), 0, size);

    cpu->per_cpu_offset = (uintptr_t)cpu + variables - (uintptr_t)per_cpu_start;
    build_tables(cpu);
    return cpu;
}

void cpu_init(struct cpu *cpu)
{
    cpu_load_tables(cpu);

    /* Without MCE a machine check is a silent shutdown, not an exception with a dump. */
    write_cr4(read_cr4() | CR4_MCE | CR4_OSFXSR | CR4_OSXMMEXCPT);
    write_cr0(read_cr0() | CR0_WP);
    __asm__ volatile("fninit");
}

void cpu_init_boot(void)
{
    boot_cpu.state = CPU_ONLINE;
    build_tables(&boot_cpu);
    trap_build_idt();
    cpu_init(&boot_cpu);
}
