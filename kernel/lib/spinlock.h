/* A lock for short sections. It disables interrupts, and is not for use from an NMI. */
#pragma once

#include "kernel/cpu/x86.h"

struct spinlock {
    bool held;
    bool irq_was_enabled;
};

static inline void spin_lock(struct spinlock *lock)
{
    bool irq_was_enabled = irq_save();

    while (__atomic_test_and_set(&lock->held, __ATOMIC_ACQUIRE))
        cpu_relax();
    lock->irq_was_enabled = irq_was_enabled;
}

static inline void spin_unlock(struct spinlock *lock)
{
    bool irq_was_enabled = lock->irq_was_enabled;

    __atomic_clear(&lock->held, __ATOMIC_RELEASE);
    irq_restore(irq_was_enabled);
}
