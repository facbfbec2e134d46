/* A lock for short sections. It disables interrupts, and is not for use from an NMI. */
#pragma once

#include "kernel/cpu/x86.h"

struct spinlock {
    bool held;
    bool irq_was_enabled;
};

/* Returns once the lock has been seen free. Panics if it stays held for `deadline=` seconds. */
void spin_until_free(const struct spinlock *lock);

/* The raw pair is for callers that have interrupts off already. */
static inline void spin_lock_raw(struct spinlock *lock)
{
    while (__builtin_expect(__atomic_test_and_set(&lock->held, __ATOMIC_ACQUIRE), false))
        spin_until_free(lock);
}

static inline void spin_unlock_raw(struct spinlock *lock)
{
    __atomic_clear(&lock->held, __ATOMIC_RELEASE);
}

static inline void spin_lock(struct spinlock *lock)
{
    bool irq_was_enabled = irq_save();

    spin_lock_raw(lock);
    lock->irq_was_enabled = irq_was_enabled;
}

static inline void spin_unlock(struct spinlock *lock)
{
    bool irq_was_enabled = lock->irq_was_enabled;

    spin_unlock_raw(lock);
    irq_restore(irq_was_enabled);
}
