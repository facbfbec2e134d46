/* The system calls, for code that runs in ring 3. Timeouts are in nanoseconds, or FOREVER. */
#pragma once

#include "kernel/user/abi.h"

/* As a C call, but for R10 in place of RCX, which SYSCALL overwrites. */
static inline long system_call(uint64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                               uint64_t e)
{
    register uint64_t r10 __asm__("r10") = c;
    register uint64_t r8 __asm__("r8") = d;
    register uint64_t r9 __asm__("r9") = e;
    long result;

    __asm__ volatile("syscall"
                     : "=a"(result), "+D"(number), "+S"(a), "+d"(b), "+r"(r10), "+r"(r8), "+r"(r9)
                     :
                     : "rcx", "r11", "memory", "cc");
    return result;
}

static inline long sys_futex_wait(uint32_t *word, enum futex_scope scope, uint32_t expected,
                                  uint64_t timeout)
{
    return system_call(CALL_FUTEX_WAIT + scope, (uintptr_t)word, expected, timeout, 0, 0);
}

static inline long sys_futex_wake(uint32_t *word, enum futex_scope scope, uint32_t most)
{
    return system_call(CALL_FUTEX_WAKE + scope, (uintptr_t)word, most, 0, 0, 0);
}

static inline long sys_futex_requeue(uint32_t *word, enum futex_scope scope, uint32_t expected,
                                     uint32_t *to, uint32_t wake, uint32_t move)
{
    return system_call(CALL_FUTEX_REQUEUE + scope, (uintptr_t)word, expected, (uintptr_t)to, wake,
                       move);
}

static inline long sys_futex_lock_pi(uint32_t *word, enum futex_scope scope, uint64_t timeout)
{
    return system_call(CALL_FUTEX_LOCK_PI + scope, (uintptr_t)word, timeout, 0, 0, 0);
}

static inline long sys_futex_unlock_pi(uint32_t *word, enum futex_scope scope)
{
    return system_call(CALL_FUTEX_UNLOCK_PI + scope, (uintptr_t)word, 0, 0, 0, 0);
}

static inline NORETURN void sys_exit(void)
{
    system_call(CALL_EXIT, 0, 0, 0, 0, 0);
    __builtin_trap();
}

static inline void sys_sleep(uint64_t ns)
{
    system_call(CALL_SLEEP, ns, 0, 0, 0, 0);
}

static inline long sys_mlockall(uint64_t flags)
{
    return system_call(CALL_MLOCKALL, flags, 0, 0, 0, 0);
}

/* The page faults that the caller's whole process has taken. */
static inline uint64_t sys_fault_count(void)
{
    return system_call(CALL_FAULT_COUNT, 0, 0, 0, 0, 0);
}
