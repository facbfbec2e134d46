#include "kernel/user/syscall.h"

#include "kernel/cpu/msr.h"
#include "kernel/cpu/smp.h"
#include "kernel/options/options.h"
#include "kernel/sched/futex.h"
#include "kernel/user/process.h"

/* TF, IF, DF, NT and AC. */
#define RFLAGS_CLEARED_AT_ENTRY (BIT(8) | RFLAGS_IF | BIT(10) | BIT(14) | BIT(18))

void syscall_entry(void);

const char *call_error_name(long result)
{
    static const char *const names[] = {
        [-ERROR_CHANGED] = "value changed",    [-ERROR_TIMEOUT] = "timed out",
        [-ERROR_BAD_ADDRESS] = "bad address",  [-ERROR_MISALIGNED] = "misaligned",
        [-ERROR_INVALID] = "invalid argument", [-ERROR_NO_MEMORY] = "out of memory",
        [-ERROR_NOT_OWNER] = "not the owner",  [-ERROR_NO_OWNER] = "no such owner",
        [-ERROR_DEADLOCK] = "deadlock",        [-ERROR_NO_SUCH_CALL] = "no such call",
    };

    return result < 0 && result > -(long)ARRAY_SIZE(names) ? names[-result] : NULL;
}

static void sleep_unless_cancelled(uint64_t ns)
{
    uint64_t until = time_after(ns);

    do
        thread_prepare_to_block();
    while (thread_block(until) && !load_acquire(thread_current()->cancelled));
}

static long run_other_call(uint64_t number, uint64_t argument)
{
    switch (number) {
    case CALL_EXIT:
        process_leave_for_good();
    case CALL_SLEEP:
        sleep_unless_cancelled(argument);
        return 0;
    case CALL_MLOCKALL:
        return space_lock_all(thread_current()->space, argument);
    case CALL_FAULT_COUNT:
        return (long)load_acquire(thread_current()->space->faults);
    default:
        return ERROR_NO_SUCH_CALL;
    }
}

static long run_call(uint64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e)
{
    enum futex_scope scope = number & FUTEX_SHARED;

    switch (number - scope) {
    case CALL_FUTEX_WAIT:
        return futex_wait(a, scope, b, c);
    case CALL_FUTEX_WAKE:
        return futex_wake(a, scope, b);
    case CALL_FUTEX_REQUEUE:
        return futex_requeue(a, scope, b, c, d, e);
    case CALL_FUTEX_LOCK_PI:
        return futex_lock_pi(a, b);
    case CALL_FUTEX_UNLOCK_PI:
        return futex_unlock_pi(a);
    default:
        return run_other_call(number, a);
    }
}

/* Called by entry.asm, with interrupts off. */
long syscall_dispatch(uint64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e)
{
    long result = run_call(number, a, b, c, d, e);

    if (load_acquire(this_cpu()->must_reschedule))
        preempt_after_interrupt();
    process_leave_if_cancelled();
    return result;
}

/* SYSRET takes SS from 8 above its field of STAR, and CS from 16 above. */
static void enable_syscall(void)
{
    msr_write(MSR_STAR, (uint64_t)((SELECTOR_USER_DATA - 8) | SELECTOR_RING3) << 48 |
                            (uint64_t)SELECTOR_CODE << 32);
    msr_write(MSR_LSTAR, (uintptr_t)syscall_entry);
    msr_write(MSR_FMASK, RFLAGS_CLEARED_AT_ENTRY);
    msr_write(MSR_EFER, msr_read(MSR_EFER) | EFER_SCE);
}

static void come_online(void)
{
    static PER_CPU unsigned starts;

    if (++*this_cpu_ptr(&starts) == 1 || !injected(INJECT_LOSE_SYSCALL))
        enable_syscall();
    this_cpu()->space = NULL; /* even if it was stopped with no chance to go offline */
}

/* Across a sleep the boot CPU keeps these MSRs with the rest of its state, in saved_state.c. */
void syscall_init(void)
{
    static struct cpu_hotplug_ops ops = {.online = come_online, .offline = space_unload};

    user_traps = &process_traps;
    enable_syscall();
    cpu_hotplug_register(&ops);
}
