/* The slow path of a spinlock. With interrupts off, the watchdog cannot see a deadlock. */
#include "kernel/cpu/cpu.h"
#include "kernel/lib/spinlock.h"
#include "kernel/log/panic.h"
#include "kernel/options/options.h"
#include "kernel/time/clock.h"

enum { SPINS_BEFORE_TIMING = 100 };

void spin_until_free(const struct spinlock *lock)
{
    for (int spins = 0; spins < SPINS_BEFORE_TIMING; spins++)
        if (!load_acquire(lock->held))
            return;

    struct deadline deadline = deadline_in(options.deadline * SECOND);

    while (load_acquire(lock->held)) {
        if (options.deadline && deadline_passed(deadline))
            panic("hang: CPU %u has waited %lu s for a lock", this_cpu()->index, options.deadline);
        cpu_relax();
    }
}
