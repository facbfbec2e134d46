/*
 * Read-copy-update. A reader is a thread with preemption off, and may not block. So a CPU that is
 * idle, or takes a tick with preemption on, has finished every read that it had begun.
 */
#pragma once

#include "kernel/perf/software.h"
#include "kernel/sched/preempt.h"

#define rcu_read_lock preempt_disable
#define rcu_read_unlock preempt_enable
#define rcu_dereference load_acquire
#define rcu_assign_pointer store_release

/* Waits, on a completion, until every read that had begun is over. It takes about a tick. */
#define rcu_synchronize() rcu_synchronize_at(THIS_SITE)

void rcu_synchronize_at(uintptr_t site);

/* With interrupts off: at each tick, after a read that one fell in, and when going offline. */
void rcu_tick(void);
