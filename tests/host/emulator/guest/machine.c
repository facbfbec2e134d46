/* The scenarios about the rest of the machine: CPUID, #GP, the PMI, idle, S3, reset and INIT. */
#include <cpuid.h>

#include "tests/host/emulator/guest/guest.h"

enum { GLOBAL_STATUS = 0x38e, GLOBAL_STATUS_RESET = 0x390, VECTOR_GP = 13 };
enum { TOPA_END = 1, TOPA_INT = 4, TOPA_STOP = 0x10 };
enum { CMOS_INDEX = 0x70, CMOS_DATA = 0x71, CMOS_SPARE = 0x48, RESET_CONTROL = 0xcf9 };

static volatile unsigned other_cpu_entries;

static void run_other_cpu(void)
{
    unsigned before = other_cpu_entries;

    cpu_start(1);
    while (other_cpu_entries == before)
        __asm__ volatile("pause");
}

static void report_leaf(unsigned leaf, unsigned subleaf)
{
    unsigned eax, ebx, ecx, edx;

    __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
    report("eax", eax);
    report("ebx", ebx);
    report("ecx", ecx);
    report("edx", edx);
}

/* On two CPUs in turn. */
void scenario_identify(void)
{
    report_leaf(argument("leaf"), argument("subleaf"));
    if (cpu_number() != 0) {
        other_cpu_entries++;
        return;
    }
    run_other_cpu();
    report("accepted", try_wrmsr(OUTPUT_BASE, PAGE));
    report("accepted", try_wrmsr(OUTPUT_BASE, PAGE + 1));
    report("accepted", try_rdmsr(ADDR0_A + 6));
    report("gp", traps[VECTOR_GP]);
    report_msrs();
}

/* Three regions with INT, the last with STOP. The entry is armed once, so one PMI gets through. */
static void fill_regions(void)
{
    static _Alignas(PAGE) uint64_t table[PAGE / sizeof(uint64_t)];
    uint32_t entry = argument("lvt");

    if (argument("x2apic"))
        apic_use_x2apic();
    table[0] = BUFFERS | TOPA_INT;
    table[1] = (BUFFERS + 2 * PAGE) | TOPA_INT;
    table[2] = (BUFFERS + 4 * PAGE) | TOPA_INT | TOPA_STOP;
    table[3] = (uintptr_t)table | TOPA_END;
    apic_write(APIC_LVT_PERFORMANCE, entry);
    wrmsr(OUTPUT_BASE, (uintptr_t)table);
    __asm__ volatile("sti");
    wrmsr(RTIT_CTL, TRACE_KERNEL | TRACE_TOPA);
    workload(1, 400);
    wrmsr(RTIT_CTL, TRACE_TOPA);
    report_msrs();
    report("taken", traps[entry & DELIVER_NMI ? VECTOR_NMI : (uint8_t)entry]);
    report("lvt", apic_read(APIC_LVT_PERFORMANCE));
    report("global", rdmsr(GLOBAL_STATUS));
    wrmsr(GLOBAL_STATUS_RESET, rdmsr(GLOBAL_STATUS));
    report("global", rdmsr(GLOBAL_STATUS));
}

/* CPU 1 traces while CPU 0 can take no interrupt, so a fixed PMI that goes astray is missed. */
void scenario_pmi(void)
{
    if (cpu_number() == 0) {
        run_other_cpu();
    } else {
        fill_regions();
        other_cpu_entries++;
    }
}

static void trace_into(uint64_t buffer)
{
    wrmsr(RTIT_CTL, 0);
    wrmsr(RTIT_STATUS, 0);
    wrmsr(OUTPUT_BASE, buffer);
    if (try_wrmsr(OUTPUT_MASK_PTRS, PAGE - 1)) /* Broadwell has no single range, and faults */
        wrmsr(RTIT_CTL, TRACE_KERNEL);
    workload(1, 2);
}

static void cmos_write(uint8_t index, uint8_t value)
{
    outb(CMOS_INDEX, index);
    outb(CMOS_DATA, value);
}

static uint8_t cmos_read(uint8_t index)
{
    outb(CMOS_INDEX, index);
    return inb(CMOS_DATA);
}

/* SeaBIOS keeps the FACS, which begins with its signature, in the last MiB of RAM. */
static void set_waking_vector(void)
{
    enum { RAM_END = 0x10000000, MIB = 0x100000, FACS = 0x53434146, FACS_BYTES = 64, VECTOR = 3 };

    for (uintptr_t address = RAM_END - MIB; address < RAM_END; address += FACS_BYTES) {
        uint32_t *table = (uint32_t *)address;

        if (table[0] == FACS && table[1] == FACS_BYTES)
            table[VECTOR] = TRAMPOLINE;
    }
}

/* An alarm of all wildcards rings at the next second, and again if that came too early. */
static void enter_s3(void)
{
    enum { PM1_ENABLE = 0x602, PM1_CONTROL = 0x604, RTC_WAKE = 0x400, SLEEP_S3 = 0x2400 };
    enum { ALARM_SECOND = 1, ALARM_HOUR = 5, ANY = 0xc0, RTC_B = 0xb, RTC_C = 0xc, ALARM = 0x22 };

    set_waking_vector();
    for (unsigned index = ALARM_SECOND; index <= ALARM_HOUR; index += 2)
        cmos_write(index, ANY);
    cmos_write(RTC_B, ALARM);
    outw(PM1_ENABLE, RTC_WAKE);
    outw(PM1_CONTROL, SLEEP_S3);
    for (;;)
        cmos_read(RTC_C);
}

/* Sleeps twice with TraceEn set. */
void scenario_sleep(void)
{
    static unsigned wakes;

    report("tsc", __builtin_ia32_rdtsc());
    report_msrs();
    trace_into(BUFFERS + wakes * 2 * PAGE);
    if (wakes++ < 2)
        enter_s3();
    wrmsr(RTIT_CTL, 0);
}

void scenario_reset(void)
{
    report_msrs();
    if (cmos_read(CMOS_SPARE))
        return;
    cmos_write(CMOS_SPARE, 1);
    trace_into(BUFFERS);
    for (;;)
        outb(RESET_CONTROL, 6);
}

/* CPU 1 starts a trace and halts, then gets INIT and SIPI again. */
void scenario_init(void)
{
    if (cpu_number() == 0) {
        run_other_cpu();
        run_other_cpu();
        return;
    }
    report_msrs();
    if (other_cpu_entries == 0) {
        trace_into(BUFFERS);
    } else {
        wrmsr(RTIT_CTL, 0);
        report("size", rdmsr(OUTPUT_MASK_PTRS) >> 32);
    }
    other_cpu_entries++;
}

/* Counts a loop of two instructions, and overflows in its middle. */
void scenario_counter(void)
{
    enum { PMC0 = 0xc1, PERFEVTSEL0 = 0x186, CYCLES_WITH_PMI = 0x53003c };
    uint64_t laps = argument("laps");

    apic_write(APIC_LVT_PERFORMANCE, DELIVER_NMI);
    wrmsr(PMC0, -laps);
    wrmsr(PERFEVTSEL0, CYCLES_WITH_PMI);
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(laps));
    wrmsr(PERFEVTSEL0, 0);
    report("count", rdmsr(PMC0));
    report("count", __builtin_ia32_rdpmc(0));
    report("global", rdmsr(GLOBAL_STATUS));
    report("taken", traps[VECTOR_NMI]);
}

static void wait_on(volatile unsigned *word, uint32_t hint, uint32_t extensions)
{
    __asm__ volatile("monitor" : : "a"(word), "c"(0), "d"(0) : "memory");
    if (!*word)
        __asm__ volatile("mwait" : : "a"(hint), "c"(extensions) : "memory");
}

/*
 * Both CPUs wait in MWAIT with interrupts off: CPU 0 for its timer, until it has been in C6, and
 * then once with the timer's interrupt pending; CPU 1 for a store by CPU 0.
 */
void scenario_idle(void)
{
    enum {
        C6_HINT = 0x20,
        C7_HINT = 0x30,
        C6_RESIDENCY = 0x3fd,
        C7_RESIDENCY = 0x3fe,
        TICKS = 5000000
    };
    static _Alignas(PAGE) volatile unsigned released;

    if (cpu_number() != 0) {
        other_cpu_entries++;
        wait_on(&released, 0, 0);
        report("released", released);
        other_cpu_entries++;
        return;
    }
    run_other_cpu();
    trace_into(BUFFERS);
    apic_write(APIC_LVT_TIMER, VECTOR_TIMER);
    while (!rdmsr(C6_RESIDENCY)) {
        __asm__ volatile("sti; nop; cli");
        apic_write(APIC_TIMER_COUNT, TICKS);
        wait_on(&released, C6_HINT, 1);
    }
    wait_on(&released, C7_HINT, 1);
    report("c7", rdmsr(C7_RESIDENCY));
    report_msrs();
    wrmsr(RTIT_CTL, 0);
    released = 1;
    while (other_cpu_entries < 2)
        __asm__ volatile("pause");
}
