#include "kernel/perf/irq_work.h"

#include "kernel/cpu/smp.h"
#include "kernel/cpu/trap.h"
#include "kernel/options/options.h"
#include "kernel/power/syscore.h"

static PER_CPU struct irq_work *newest;

void irq_work_queue(struct irq_work *work)
{
    struct irq_work **list = this_cpu_ptr(&newest), *first = *list;

    if (__atomic_test_and_set(&work->pending, __ATOMIC_SEQ_CST))
        return;
    do {
        work->next = first;
    } while (!__atomic_compare_exchange_n(list, &first, work, false, __ATOMIC_SEQ_CST,
                                          __ATOMIC_SEQ_CST));
    /* Only the first entry raises the interrupt, so losing it would block all later work. */
    if (!first)
        irq_controller->send_self(VECTOR_IRQ_WORK);
}

static struct irq_work *reverse(struct irq_work *list)
{
    struct irq_work *reversed = NULL;

    for (struct irq_work *next; list; list = next) {
        next = list->next;
        list->next = reversed;
        reversed = list;
    }
    return reversed;
}

void irq_work_flush(void)
{
    bool irq = irq_save();
    struct irq_work *work = __atomic_exchange_n(this_cpu_ptr(&newest), NULL, __ATOMIC_SEQ_CST);
    struct irq_work *next;

    for (work = reverse(work); work; work = next) {
        next = work->next;
        __atomic_clear(&work->pending, __ATOMIC_SEQ_CST);
        work->run(work);
    }
    irq_restore(irq);
}

static void irq_work_interrupt(struct trap_frame *frame)
{
    (void)frame;
    irq_work_flush();
}

/* An interrupt that was raised on the way into a sleep died with the APIC, on any CPU. */
static void irq_work_resume(void)
{
    if (*this_cpu_ptr(&newest) && safeguard_on(SAFEGUARD_IRQ_WORK_RESEND))
        irq_controller->send_self(VECTOR_IRQ_WORK);
}

void irq_work_init(void)
{
    static struct syscore_ops ops = {.name = "irq-work", .resume = irq_work_resume};
    static struct cpu_hotplug_ops hotplug = {.online = irq_work_resume, .offline = irq_work_flush};

    cpu_hotplug_register(&hotplug);
    irq_set_handler(VECTOR_IRQ_WORK, irq_work_interrupt);
    syscore_register(&ops);
}
