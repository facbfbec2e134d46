/* The scenarios that leave a trace to be decoded, and the benchmark. */
#include "tests/host/emulator/guest/guest.h"

#define HIGH_ALIAS 0xffffffff00000000
#define IOAPIC_SELECT (*(volatile uint32_t *)0xfec00000)
#define IOAPIC_DATA (*(volatile uint32_t *)0xfec00010)

enum { BUFFER_BYTES = 0x2000000, BENCH_BUFFER_BYTES = 0x100000, DEEPER_THAN_CALL_STACK = 70 };
enum { PIT_COUNTER = 0x40, PIT_MODE = 0x43, PIT_RATE_GENERATOR = 0x34, PIT_TICKS = 600 };
enum { IOAPIC_PIT_ENTRY = 0x14, TIMER_PERIODIC = 0x20000, TIMER_UNDIVIDED = 0xb };
enum { TIMER_NANOSECONDS = 300000, SMI_COMMAND = 0xb2, HARMLESS_SMI = 0x77 };

extern uint64_t page_root[];
static _Alignas(PAGE) uint64_t other_root[PAGE / sizeof(uint64_t)];

static unsigned rounds, least_interrupts;
static volatile unsigned cpus_done;

static void route_pit(uint32_t entry)
{
    IOAPIC_SELECT = IOAPIC_PIT_ENTRY;
    IOAPIC_DATA = entry;
}

/* Each CPU has a timer. The PIT sends NMIs to CPU 0. */
static void start_interrupts(unsigned cpu)
{
    apic_write(APIC_TIMER_DIVIDE, TIMER_UNDIVIDED);
    apic_write(APIC_LVT_TIMER, TIMER_PERIODIC | VECTOR_TIMER);
    apic_write(APIC_TIMER_COUNT, TIMER_NANOSECONDS);
    if (cpu == 0) {
        outb(PIT_MODE, PIT_RATE_GENERATOR);
        outb(PIT_COUNTER, PIT_TICKS & 0xff);
        outb(PIT_COUNTER, PIT_TICKS >> 8);
        route_pit(DELIVER_NMI);
    }
    __asm__ volatile("sti");
}

static void stop_interrupts(unsigned cpu)
{
    __asm__ volatile("cli");
    if (cpu == 0)
        route_pit(MASKED);
    apic_write(APIC_LVT_TIMER, MASKED);
}

__attribute__((noinline)) static void recurse(unsigned depth)
{
    if (depth)
        recurse(depth - 1);
    __asm__ volatile(""); /* keeps the call from becoming a jump */
}

static void every_transfer(unsigned cpu)
{
    static char scratch[MAX_CPUS][PAGE];
    uint32_t (*aliased)(uint32_t, unsigned) = (void *)(HIGH_ALIAS + (uintptr_t)workload);

    aliased(cpu, 1);
    visit_ring_3(scratch[cpu] + PAGE);
    visit_32_bit_code();
    provoke_faults();
    branch_to_next();
    restart_blocks(scratch[cpu]);
    recurse(DEEPER_THAN_CALL_STACK);
    visit_island(other_root);
}

static void mixed_work(void)
{
    unsigned cpu = cpu_number();

    start_interrupts(cpu);
    for (unsigned round = 0; round < rounds; round++) {
        workload(round + cpu, 20);
        every_transfer(cpu);
    }
    if (cpu == 0)
        outb(SMI_COMMAND, HARMLESS_SMI);
    do
        __asm__ volatile("hlt");
    while (traps[VECTOR_TIMER] < least_interrupts || traps[VECTOR_NMI] < least_interrupts);
    if (cpu == 0) /* the others may need its NMIs */
        while (cpus_done + 1 < argument("cpus"))
            __asm__ volatile("hlt");
    stop_interrupts(cpu);
}

static uint64_t buffer_of(unsigned cpu)
{
    return BUFFERS + (uint64_t)cpu * BUFFER_BYTES;
}

/* One large region, which suits every profile. Returns the bytes written. */
static uint64_t trace(void (*work)(void))
{
    enum { SIZE_32_MIB = 13 << 6, STOP = 0x10, END = 1 };
    static _Alignas(PAGE) uint64_t tables[MAX_CPUS][PAGE / sizeof(uint64_t)];
    uint64_t *table = tables[cpu_number()];

    table[0] = buffer_of(cpu_number()) | SIZE_32_MIB | STOP;
    table[1] = (uintptr_t)table | END;
    wrmsr(OUTPUT_BASE, (uintptr_t)table);
    wrmsr(CR3_MATCH, (uintptr_t)other_root);
    try_wrmsr(ADDR0_A, argument("from"));
    try_wrmsr(ADDR0_B, argument("to"));
    recorded_run(argument("ctl") | TRACE_TOPA | TRACE_EN, work);
    return rdmsr(OUTPUT_MASK_PTRS) >> 32;
}

static void report_trace(unsigned cpu, uint64_t size)
{
    report("buffer", buffer_of(cpu));
    report("size", size);
}

void scenario_flow(void)
{
    static volatile uint64_t sizes[MAX_CPUS];
    unsigned cpu = cpu_number(), cpus = argument("cpus");

    if (cpu == 0) {
        rounds = argument("rounds");
        least_interrupts = argument("interrupts");
        other_root[0] = other_root[511] = page_root[0];
        for (unsigned other = 1; other < cpus; other++)
            cpu_start(other);
    }
    sizes[cpu] = trace(mixed_work);
    if (cpu != 0) {
        __atomic_add_fetch(&cpus_done, 1, __ATOMIC_SEQ_CST);
        return;
    }
    for (unsigned each = 0; each < cpus; each++)
        report_trace(each, sizes[each]);
    report("status", rdmsr(RTIT_STATUS));
    report("timer", traps[VECTOR_TIMER]);
    report("nmi", traps[VECTOR_NMI]);
}

static bool has_ptwrite;

static void known_packets(void)
{
    static const uint64_t values[] = {0x1111222233334444, 0x5555666677778888, 0x9999aaaabbbbcccc};

    branch_to_next();
    has_ptwrite = try_ptwrites(values);
}

void scenario_packets(void)
{
    report("tsc", __builtin_ia32_rdtsc());
    report_trace(0, trace(known_packets));
    report("tsc", __builtin_ia32_rdtsc());
    report("ptwrite", has_ptwrite);
}

/* With `before`, a trace has come and gone when the work starts. */
void scenario_bench(void)
{
    wrmsr(OUTPUT_BASE, BUFFERS);
    wrmsr(OUTPUT_MASK_PTRS, BENCH_BUFFER_BYTES - 1);
    wrmsr(RTIT_CTL, argument("before"));
    wrmsr(RTIT_CTL, 0);
    wrmsr(RTIT_CTL, argument("ctl"));

    uint32_t sum = workload(1, argument("rounds"));

    report_msrs();
    report("sum", sum);
}
