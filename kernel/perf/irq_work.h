/* Work that an NMI hands on to an ordinary interrupt on the same CPU. */
#pragma once

#include "kernel/lib/base.h"

struct irq_work {
    void (*run)(struct irq_work *work);
    bool pending;
    struct irq_work *next;
};

/* Call it after the interrupt controller has joined the syscore chain. */
void irq_work_init(void);

/* Safe in an NMI. Work runs in the order of queueing, and once however often it was queued. */
void irq_work_queue(struct irq_work *work);

/* Runs this CPU's pending work now, even with interrupts off. */
void irq_work_flush(void);
