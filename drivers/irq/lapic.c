#include "drivers/irq/lapic.h"

#include "kernel/cpu/msr.h"
#include "kernel/cpu/smp.h"
#include "kernel/log/log.h"
#include "kernel/log/panic.h"
#include "kernel/mm/paging.h"
#include "kernel/options/options.h"
#include "kernel/power/syscore.h"
#include "kernel/time/clock.h"
#include "kernel/time/timer.h"

/* Offsets in the xAPIC page. */
enum lapic_register {
    ID = 0x020,
    TASK_PRIORITY = 0x080,
    END_OF_INTERRUPT = 0x0b0,
    SPURIOUS = 0x0f0,
    IN_SERVICE = 0x100,
    REQUESTED = 0x200,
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
    DELIVER_INIT = 5 << 8,
    DELIVER_STARTUP = 6 << 8,
    COMMAND_PENDING = 1 << 12,
    COMMAND_ASSERT = 1 << 14,
    LVT_MASKED = 1 << 16,
    DIVIDE_BY_16 = 0x3,
    XAPIC_BROADCAST = 0xff,
};

#define BASE_X2APIC BIT(10)
#define BASE_ENABLE BIT(11)
#define BASE_ADDRESS UINT64_C(0x000ffffffffff000)
#define CPUID1_ECX_X2APIC BIT(21)

struct lapic {
    volatile uint8_t *page; /* NULL in x2APIC mode */
    bool sending;
    /* From its stop until its restore. After a wake, `page` may not match its mode. */
    volatile bool down;
};

static PER_CPU struct lapic lapic;
static uint64_t counts_per_second;
static bool x2apic_wanted;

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

static void send_xapic(uint32_t apic_id, uint32_t command)
{
    struct lapic *self = this_cpu_ptr(&lapic);
    bool nested = self->sending; /* this is an NMI, and it came between the two writes below */
    uint32_t interrupted_target = nested ? lapic_read(COMMAND_HIGH) : 0;

    self->sending = true;
    compiler_barrier();
    lapic_write(COMMAND_HIGH, apic_id << 24);
    lapic_write(COMMAND, command);
    if (!poll_until(!(lapic_read(COMMAND) & COMMAND_PENDING), SECOND))
        panic("the local APIC did not send an interrupt to APIC %#x within 1 s", apic_id);
    if (nested)
        lapic_write(COMMAND_HIGH, interrupted_target);
    compiler_barrier();
    self->sending = nested;
}

static void send(uint32_t apic_id, uint32_t command)
{
    bool irq = irq_save();

    if (in_x2apic_mode()) {
        /* This WRMSR does not serialise, and could overtake the stores that it announces. */
        __asm__ volatile("mfence; lfence" : : : "memory");
        lapic_write(COMMAND, (uint64_t)apic_id << 32 | command | COMMAND_ASSERT);
    } else {
        send_xapic(apic_id, command | COMMAND_ASSERT);
    }
    irq_restore(irq);
}

static void send_vector(uint32_t apic_id, unsigned vector)
{
    send(apic_id, vector == VECTOR_NMI ? DELIVER_NMI : vector);
}

static void reset_cpu(uint32_t apic_id)
{
    send(apic_id, DELIVER_INIT);
}

static void start_cpu(uint32_t apic_id, phys_t page)
{
    send(apic_id, DELIVER_STARTUP | page / PAGE_SIZE);
}

void lapic_send_nmi(uint32_t apic_id)
{
    send(apic_id, DELIVER_NMI);
}

/* An NMI may ask while the APIC is down. Resume then raises the interrupt of its irq_work. */
static void send_self(unsigned vector)
{
    if (!this_cpu_ptr(&lapic)->down || !safeguard_on(SAFEGUARD_APIC_DOWN))
        send(lapic_id(), vector);
}

static bool in_service(unsigned vector)
{
    return lapic_read(IN_SERVICE + vector / 32 * REGISTER_STRIDE) & BIT(vector % 32);
}

bool lapic_is_pending(unsigned vector)
{
    return lapic_read(REQUESTED + vector / 32 * REGISTER_STRIDE) & BIT(vector % 32);
}

static void acknowledge(unsigned vector)
{
    if (vector != VECTOR_SPURIOUS)
        lapic_write(END_OF_INTERRUPT, 0);
}

uint32_t lapic_pmi_entry(void)
{
    return lapic_read(LVT_PERFORMANCE);
}

bool lapic_pmi_is_masked(void)
{
    return this_cpu_ptr(&lapic)->down || lapic_pmi_entry() & LVT_MASKED;
}

void lapic_unmask_pmi(void)
{
    if (!this_cpu_ptr(&lapic)->down)
        lapic_write(LVT_PERFORMANCE, DELIVER_NMI);
}

/* Firmware may hand over, and wake, in either mode. Leaving x2APIC mode can fault: never try. */
static void find_mode(void)
{
    uint64_t base = msr_read(MSR_APIC_BASE) | BASE_ENABLE;

    msr_write(MSR_APIC_BASE, base);
    if (x2apic_wanted && cpuid(1, 0).ecx & CPUID1_ECX_X2APIC) {
        base |= BASE_X2APIC;
        msr_write(MSR_APIC_BASE, base);
    }
    this_cpu_ptr(&lapic)->page =
        base & BASE_X2APIC ? NULL : map_device(base & BASE_ADDRESS, PAGE_SIZE, UNCACHED);
    x2apic_wanted |= in_x2apic_mode() && this_cpu() == &boot_cpu; /* the others follow it */
}

bool lapic_reach(uint32_t apic_id)
{
    if (apic_id >= XAPIC_BROADCAST && !in_x2apic_mode()) {
        bool irq = irq_save();

        x2apic_wanted = true;
        find_mode();
        irq_restore(irq);
    }
    return apic_id < XAPIC_BROADCAST || in_x2apic_mode();
}

/* An SMI can only make it too low. The timer then comes early, and is set again. */
static uint64_t measure_timer(void)
{
    uint64_t start = clock_now_ns();

    lapic_write(LVT_TIMER, LVT_MASKED);
    lapic_write(TIMER_INITIAL, UINT32_MAX);
    clock_delay(20 * MILLISECOND);

    uint64_t counts = UINT32_MAX - lapic_read(TIMER_CURRENT);

    return counts * SECOND / (clock_now_ns() - start);
}

/* A longer wait is cut short, which fits the counter; the kernel then asks again. */
static void arm_timer(uint64_t ns)
{
    lapic_write(TIMER_INITIAL, MIN(ns, SECOND) * counts_per_second / SECOND + 1);
}

static void lapic_start(void)
{
    lapic_write(SPURIOUS, SOFTWARE_ENABLE | VECTOR_SPURIOUS);
    lapic_write(TASK_PRIORITY, 0);
    this_cpu_ptr(&lapic)->down = false;
    /* One that firmware never acknowledged would block all of lower priority. */
    for (unsigned vector = VECTORS - 1; vector >= VECTOR_FIRST_IRQ; vector--)
        if (in_service(vector))
            lapic_write(END_OF_INTERRUPT, 0);
    lapic_write(LVT_LINT0, LVT_MASKED);
    lapic_write(LVT_LINT1, DELIVER_NMI);
    lapic_write(LVT_ERROR, LVT_MASKED);
    lapic_unmask_pmi();

    lapic_write(TIMER_DIVIDE, DIVIDE_BY_16);
    if (!counts_per_second)
        counts_per_second = measure_timer();
    lapic_write(LVT_TIMER, VECTOR_TICK);
    arm_timer(TICK_NS); /* in place of the request that died with the power */
}

static void lapic_online(void)
{
    find_mode();
    lapic_start();
}

static void lapic_stop(void)
{
    this_cpu_ptr(&lapic)->down = true;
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
    static const struct irq_controller controller = {
        .acknowledge = acknowledge,
        .send_self = send_self,
        .send = send_vector,
        .reset_cpu = reset_cpu,
        .start_cpu = start_cpu,
        .arm_timer = arm_timer,
    };
    static struct cpu_hotplug_ops hotplug = {.online = lapic_online, .offline = lapic_stop};
    static struct syscore_ops ops = {
        .name = "lapic",
        .suspend = lapic_suspend,
        .early_restore = find_mode,
        .resume = lapic_start,
        .shutdown = lapic_stop,
    };

    x2apic_wanted = options.apic == APIC_X2APIC;
    lapic_online();
    boot_cpu.apic_id = lapic_id();
    irq_controller = &controller;
    cpu_hotplug_register(&hotplug);
    syscore_register(&ops);
    log_note("apic: %s mode, ID %#x", in_x2apic_mode() ? "x2APIC" : "xAPIC", lapic_id());
}
