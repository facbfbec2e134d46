#include "drivers/irq/lapic.h"

#include "kernel/cpu/cpu.h"
#include "kernel/cpu/msr.h"
#include "kernel/log/log.h"
#include "kernel/log/panic.h"
#include "kernel/mm/paging.h"
#include "kernel/options/options.h"
#include "kernel/power/syscore.h"
#include "kernel/time/clock.h"
#include "kernel/time/watchdog.h"

/* Offsets in the xAPIC page. */
enum lapic_register {
    ID = 0x020,
    TASK_PRIORITY = 0x080,
    END_OF_INTERRUPT = 0x0b0,
    SPURIOUS = 0x0f0,
    IN_SERVICE = 0x100,
    COMMAND = 0x300,
    COMMAND_HIGH = 0x310,
    LVT_TIMER = 0x320,
    LVT_PERFORMANCE = 0x340,
    LVT_LINT0 = 0x350,
    LVT_LINT1 = 0x360,
    LVT_ERROR = 0x370,
    TIMER_INITIAL = 0x380,
    TIMER_CURRENT = 0x390,
    TIMER_DIVIDE = 0x3e0,
};

enum {
    REGISTER_STRIDE = 16,
    X2APIC_FIRST_MSR = 0x800,
    SOFTWARE_ENABLE = 1 << 8,
    DELIVER_NMI = 4 << 8,
    COMMAND_PENDING = 1 << 12,
    COMMAND_ASSERT = 1 << 14,
    LVT_MASKED = 1 << 16,
    TIMER_PERIODIC = 1 << 17,
    DIVIDE_BY_16 = 0x3,
};

#define BASE_X2APIC BIT(10)
#define BASE_ENABLE BIT(11)
#define BASE_ADDRESS UINT64_C(0x000ffffffffff000)
#define CPUID1_ECX_X2APIC BIT(21)

struct lapic {
    volatile uint8_t *page; /* NULL in x2APIC mode */
};

static PER_CPU struct lapic lapic;
static uint32_t counts_per_tick;

static uint32_t lapic_read(unsigned reg)
{
    volatile uint8_t *page = this_cpu_ptr(&lapic)->page;

    if (page)
        return *(volatile uint32_t *)(page + reg);
    return msr_read(X2APIC_FIRST_MSR + reg / REGISTER_STRIDE);
}

static void lapic_write(unsigned reg, uint64_t value)
{
    volatile uint8_t *page = this_cpu_ptr(&lapic)->page;

    if (page)
        *(volatile uint32_t *)(page + reg) = value;
    else
        msr_write(X2APIC_FIRST_MSR + reg / REGISTER_STRIDE, value);
}

static bool in_x2apic_mode(void)
{
    return !this_cpu_ptr(&lapic)->page;
}

uint32_t lapic_id(void)
{
    return in_x2apic_mode() ? lapic_read(ID) : lapic_read(ID) >> 24;
}

static void send(uint32_t apic_id, uint32_t command)
{
    memory_fence();
    if (in_x2apic_mode()) {
        lapic_write(COMMAND, (uint64_t)apic_id << 32 | command | COMMAND_ASSERT);
        return;
    }

    bool irq = irq_save();
    uint32_t interrupted_target = lapic_read(COMMAND_HIGH); /* in case this is an NMI */

    lapic_write(COMMAND_HIGH, apic_id << 24);
    lapic_write(COMMAND, command | COMMAND_ASSERT);
    if (!poll_until(!(lapic_read(COMMAND) & COMMAND_PENDING), SECOND))
        panic("the local APIC did not send an interrupt to APIC %#x within 1 s", apic_id);
    lapic_write(COMMAND_HIGH, interrupted_target);
    irq_restore(irq);
}

void lapic_send_nmi(uint32_t apic_id)
{
    send(apic_id, DELIVER_NMI);
}

static void send_self(unsigned vector)
{
    send(lapic_id(), vector);
}

static bool in_service(unsigned vector)
{
    return lapic_read(IN_SERVICE + vector / 32 * REGISTER_STRIDE) & BIT(vector % 32);
}

static void acknowledge(unsigned vector)
{
    if (vector != VECTOR_SPURIOUS)
        lapic_write(END_OF_INTERRUPT, 0);
}

void lapic_unmask_pmi(void)
{
    lapic_write(LVT_PERFORMANCE, DELIVER_NMI);
}

/* Firmware may hand over, and wake, in either mode. Leaving x2APIC mode can fault: never try. */
static void find_mode(void)
{
    uint64_t base = msr_read(MSR_APIC_BASE) | BASE_ENABLE;

    msr_write(MSR_APIC_BASE, base);
    if (options.apic == APIC_X2APIC && cpuid(1, 0).ecx & CPUID1_ECX_X2APIC) {
        base |= BASE_X2APIC;
        msr_write(MSR_APIC_BASE, base);
    }
    this_cpu_ptr(&lapic)->page =
        base & BASE_X2APIC ? NULL : map_device(base & BASE_ADDRESS, PAGE_SIZE, UNCACHED);
}

static uint32_t measure_tick(void)
{
    enum { TICKS_MEASURED = 2 };

    lapic_write(LVT_TIMER, LVT_MASKED);
    lapic_write(TIMER_INITIAL, UINT32_MAX);

    uint64_t start = clock_now_ns();

    clock_delay(TICKS_MEASURED * SECOND / TICKS_PER_SECOND);

    uint64_t counts = UINT32_MAX - lapic_read(TIMER_CURRENT);

    return counts * (SECOND / TICKS_PER_SECOND) / (clock_now_ns() - start);
}

static void lapic_start(void)
{
    lapic_write(SPURIOUS, SOFTWARE_ENABLE | VECTOR_SPURIOUS);
    lapic_write(TASK_PRIORITY, 0);
    /* One that firmware never acknowledged would block all of lower priority. */
    for (unsigned vector = VECTORS - 1; vector >= VECTOR_FIRST_IRQ; vector--)
        if (in_service(vector))
            lapic_write(END_OF_INTERRUPT, 0);
    lapic_write(LVT_LINT0, LVT_MASKED);
    lapic_write(LVT_LINT1, DELIVER_NMI);
    lapic_write(LVT_ERROR, LVT_MASKED);
    lapic_unmask_pmi();

    lapic_write(TIMER_DIVIDE, DIVIDE_BY_16);
    if (!counts_per_tick)
        counts_per_tick = measure_tick();
    lapic_write(LVT_TIMER, TIMER_PERIODIC | VECTOR_TICK);
    lapic_write(TIMER_INITIAL, counts_per_tick);
}

static void lapic_stop(void)
{
    lapic_write(TIMER_INITIAL, 0);
    lapic_write(LVT_TIMER, LVT_MASKED | VECTOR_TICK);
    lapic_write(LVT_PERFORMANCE, LVT_MASKED | DELIVER_NMI);
    lapic_write(LVT_LINT1, LVT_MASKED | DELIVER_NMI);
}

static bool lapic_suspend(void)
{
    lapic_stop();
    return true;
}

void lapic_init(void)
{
    static const struct irq_controller controller = {acknowledge, send_self};
    static struct syscore_ops ops = {
        .name = "lapic",
        .suspend = lapic_suspend,
        .early_restore = find_mode,
        .resume = lapic_start,
        .shutdown = lapic_stop,
    };

    find_mode();
    lapic_start();
    irq_set_controller(&controller);
    syscore_register(&ops);
    log_note("apic: %s mode, ID %#x", in_x2apic_mode() ? "x2APIC" : "xAPIC", lapic_id());
}
