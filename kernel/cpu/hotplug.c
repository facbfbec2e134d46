/* Starting and stopping the other CPUs, one at a time. */
#include "kernel/cpu/identity.h"
#include "kernel/cpu/msr.h"
#include "kernel/cpu/smp.h"
#include "kernel/cpu/trampoline.h"
#include "kernel/cpu/trap.h"
#include "kernel/lib/string.h"
#include "kernel/log/finding.h"
#include "kernel/mm/paging.h"
#include "kernel/options/options.h"
#include "kernel/sched/scheduler.h"
#include "kernel/time/timer.h"
#include "kernel/time/watchdog.h"

/* The bits of IA32_MISC_ENABLE that hide CPUID leaves and the NX feature. */
#define MISC_ENABLE_HIDING (BIT(22) | BIT(34))
#define CPUID7_EBX_TSC_ADJUST BIT(1)

enum { STARTUP_INTERRUPTS = 2 };

/* For start_entry.asm. */
struct cpu *cpu_invited;
void cpu_start_entry(void);

/* What a CPU that starts must share with the one that invited it, whatever firmware gave it. */
static struct {
    bool has_misc_enable, has_tsc_adjust;
    uint64_t misc_enable, tsc_adjust;
} inviter;

static uint64_t arrival_tsc;
static struct list hotplug_ops;
static struct cpu_set away;

void cpu_hotplug_register(struct cpu_hotplug_ops *ops)
{
    list_append(&hotplug_ops, &ops->node);
}

bool cpu_add(uint32_t apic_id)
{
    struct cpu *cpu = cpu_count() < CPUS_MAX ? cpu_allocate() : NULL;

    if (!cpu)
        return false;
    cpu->index = cpu_count();
    cpu->apic_id = apic_id;
    if (!scheduler_add_cpu(cpu))
        return false;
    cpu_table[cpu->index] = cpu;
    store_release(cpu_table_size, cpu->index + 1);
    return true;
}

static void describe_inviter(void)
{
    inviter.has_misc_enable = msr_try_read(MSR_MISC_ENABLE, &inviter.misc_enable) == NO_FAULT;
    inviter.has_tsc_adjust = cpuid(7, 0).ebx & CPUID7_EBX_TSC_ADJUST &&
                             msr_try_read(MSR_TSC_ADJUST, &inviter.tsc_adjust) == NO_FAULT;
}

static void follow_inviter(void)
{
    uint64_t own;

    if (inviter.has_misc_enable && msr_try_read(MSR_MISC_ENABLE, &own) == NO_FAULT &&
        (own ^ inviter.misc_enable) & MISC_ENABLE_HIDING)
        msr_try_write(MSR_MISC_ENABLE, own ^ ((own ^ inviter.misc_enable) & MISC_ENABLE_HIDING));
    if (inviter.has_tsc_adjust)
        msr_try_write(MSR_TSC_ADJUST, inviter.tsc_adjust);
}

static NORETURN void come_online(void)
{
    list_for_each (node, &hotplug_ops) {
        const struct cpu_hotplug_ops *ops = container_of(node, struct cpu_hotplug_ops, node);

        if (ops->online)
            ops->online();
    }
    arrival_tsc = read_tsc();
    store_release(this_cpu()->state, CPU_ONLINE);
    scheduler_idle();
}

/* Called by start_entry.asm, on the boot page tables and a borrowed stack. */
NORETURN void cpu_arrive(struct cpu *cpu)
{
    cpu_init(cpu);
    follow_inviter();
    paging_enter();
    scheduler_become_idle(come_online);
}

/* Only processors older than Intel's family 6, and other makers', are given the classic 10 ms. */
static uint64_t delay_after_init(void)
{
    static uint64_t delay;

    if (!delay) {
        struct cpu_identity cpu;

        cpu_identify(&cpu);
        delay = strcmp(cpu.vendor, "GenuineIntel") == 0 && cpu.family == 6 ? 10 * MICROSECOND
                                                                           : 10 * MILLISECOND;
    }
    return delay;
}

/* INIT comes before the invitation, or it could hit a CPU that had come early and taken it. */
static bool invite_once(struct cpu *cpu, uint64_t patience_ns)
{
    irq_controller->reset_cpu(cpu->apic_id);
    clock_delay(delay_after_init());
    cpu->kernel_rsp = cpu->tss.ist[STACK_DOUBLE_FAULT];
    store_release(cpu_invited, cpu);
    for (int sent = 0; sent < STARTUP_INTERRUPTS && load_acquire(cpu_invited); sent++) {
        if (!injected(INJECT_MUTE_CPU) || cpu->index != 1)
            irq_controller->start_cpu(cpu->apic_id, trampoline_address());
        poll_until(!load_acquire(cpu_invited), sent ? patience_ns : 300 * MICROSECOND);
    }
    return !compare_and_swap(cpu_invited, cpu, NULL);
}

/* A CPU that came too early has parked itself, and only another INIT moves it. */
static bool invite(struct cpu *cpu)
{
    struct deadline deadline = deadline_in(CPU_ANSWER_NS);

    for (uint64_t patience = 20 * MILLISECOND; !deadline_passed(deadline); patience *= 2)
        if (invite_once(cpu, patience))
            return true;
    return false;
}

/* The clock assumes that all TSCs are in step. */
static void check_tsc(unsigned index, uint64_t invited_tsc)
{
    if (arrival_tsc - invited_tsc > read_tsc() - invited_tsc)
        FINDING(FINDING_CLOCK, "tsc-step",
                "the TSC of CPU %u is out of step by about %ld ticks; times taken across "
                "CPUs are wrong",
                index, (int64_t)(arrival_tsc - invited_tsc));
}

static bool exists(unsigned index, struct text *error)
{
    if (index >= cpu_count() && error)
        text_add(error, "there is no CPU %u", index);
    return index < cpu_count();
}

bool cpu_bring_online(unsigned index, struct text *error)
{
    if (!exists(index, error))
        return false;
    /* A CPU that missed its deadline to go offline will still do so. Wait for that first. */
    if (load_acquire(cpu_at(index)->state) == CPU_LEAVING && !cpu_take_offline(index, error))
        return false;
    if (cpu_is_online(index))
        return true;

    uint64_t invited_tsc = read_tsc();

    watchdog_feed();
    describe_inviter();
    trampoline_install(cpu_start_entry);

    bool came = invite(cpu_at(index));

    if (!came || !poll_until(cpu_is_online(index), CPU_ANSWER_NS)) {
        irq_controller->reset_cpu(cpu_apic_id(index));
        store_release(cpu_at(index)->state, CPU_OFFLINE);
        cpu_report_failure(
            index, came ? "hung while starting" : "did not answer the start-up interrupt", error);
        return false;
    }
    check_tsc(index, invited_tsc);
    scheduler_recall_threads();
    return true;
}

void cpu_leave(void)
{
    if (!injected(INJECT_LOSE_TIMERS))
        timers_hand_over();
    for (struct list_node *node = hotplug_ops.last; node; node = node->previous) {
        const struct cpu_hotplug_ops *ops = container_of(node, struct cpu_hotplug_ops, node);

        if (ops->offline)
            ops->offline();
    }
    /* The power may go as soon as the new state is seen, so flush both before and after it. */
    flush_caches();
    store_release(this_cpu()->state, CPU_OFFLINE);
    flush_caches();
    cpu_halt();
}

bool cpu_take_offline(unsigned index, struct text *error)
{
    if (!exists(index, error))
        return false;
    if (index == 0) {
        text_add(error, "CPU 0 is the boot CPU, which stays online");
        return false;
    }
    watchdog_feed();
    if (compare_and_swap(cpu_at(index)->state, CPU_ONLINE, CPU_LEAVING))
        scheduler_kick(index);
    if (poll_until(!cpu_is_online(index), CPU_ANSWER_NS))
        return true;
    cpu_report_failure(index, "did not go offline", error);
    return false;
}

bool cpus_take_others_offline(struct text *error)
{
    bool all = true;

    away = (struct cpu_set){0};
    for_each_online_cpu (index)
        if (index != 0) {
            cpu_set_add(&away, index);
            all &= cpu_take_offline(index, error);
        }
    return all;
}

bool cpus_bring_others_back(struct text *error)
{
    bool all = true;

    for_each_cpu (index)
        if (cpu_set_has(&away, index))
            all &= cpu_bring_online(index, error);
    return all;
}
