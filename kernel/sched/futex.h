/*
 * Futexes, as docs/suites/futex.md describes them. Addresses are in the current thread's space, and
 * interrupts must be off. Each call gives a count, 0, or an error of kernel/user/abi.h.
 */
#pragma once

#include "kernel/sched/thread.h"
#include "kernel/user/abi.h"

long futex_wait(uintptr_t address, enum futex_scope scope, uint32_t expected, uint64_t timeout_ns);
long futex_wake(uintptr_t address, enum futex_scope scope, uint32_t most);
long futex_requeue(uintptr_t address, enum futex_scope scope, uint32_t expected, uintptr_t to,
                   uint32_t wake, uint32_t move);

/* A lock is known by its physical address, so one kind serves as private and as shared. */
long futex_lock_pi(uintptr_t address, uint64_t timeout_ns);
long futex_unlock_pi(uintptr_t address);

/* For a thread that ends: its waiters get its locks, with FUTEX_OWNER_DIED. */
void futex_abandon_locks(void);

/* Passes a change of its own priority on to the owners of what it waits for. */
void futex_priority_changed(struct thread *thread);
