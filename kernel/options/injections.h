/*
 * The faults that inject=, inject_sched= and inject_futex= put into ptwake itself. The page on each
 * suite in docs/suites says what they do, and which test must notice.
 */
#pragma once

#include "kernel/options/words.h"

/* clang-format off */
#define INJECTIONS(X) X(INJECT_HANG, "hang") X(INJECT_SILENT_HANG, "silent-hang") \
    X(INJECT_TRIPLE_FAULT, "triple-fault") X(INJECT_BAD_POINTER, "bad-pointer") \
    X(INJECT_STACK_OVERFLOW, "stack-overflow") X(INJECT_REFUSE_SUSPEND, "refuse-suspend") \
    X(INJECT_LOSE_REGISTER, "lose-register") X(INJECT_BLIND, "blind") \
    X(INJECT_NO_FREEZE, "no-freeze") X(INJECT_SCRIBBLE, "scribble") \
    X(INJECT_THIN_IMAGE, "thin-image") X(INJECT_TRACE_ERROR, "trace-error") \
    X(INJECT_TRACE_ENDS, "trace-ends") X(INJECT_LAP, "lap") \
    X(INJECT_SCRIBBLE_ONCE, "scribble-once") X(INJECT_FALSE_TRACE, "false-trace") \
    X(INJECT_FLIP_BUFFER, "flip-buffer") X(INJECT_SLOW_DESCENT, "slow-descent") \
    X(INJECT_REAL_PANIC, "real-panic") X(INJECT_NO_SWITCH_OUT, "no-switch-out") \
    X(INJECT_STEAL_COUNTER, "steal-counter") X(INJECT_DIE_ONCE, "die-once") \
    X(INJECT_NO_IDLE_TIMER, "no-idle-timer") X(INJECT_OTHER_SIGNATURE, "other-signature")

#define SCHED_INJECTIONS(X) X(INJECT_MUTE_CPU, "mute-cpu") X(INJECT_LOSE_WAKEUP, "lose-wakeup") \
    X(INJECT_EXTRA_WAIT, "extra-wait") X(INJECT_NO_PREEMPT, "no-preempt") \
    X(INJECT_EARLY_GRACE, "early-grace") X(INJECT_MISS_EVENT, "miss-event") \
    X(INJECT_EAGER_WAIT, "eager-wait") X(INJECT_SWITCH_WAITS, "switch-waits") \
    X(INJECT_WAKE_HERD, "wake-herd") X(INJECT_KEEP_WAKEUP, "keep-wakeup") \
    X(INJECT_NO_PRIORITY, "no-priority") X(INJECT_NO_PIN, "no-pin") \
    X(INJECT_NO_BALANCE, "no-balance") X(INJECT_EARLY_TIMER, "early-timer") \
    X(INJECT_LOSE_TIMERS, "lose-timers") X(INJECT_SLOW_GRACE, "slow-grace") \
    X(INJECT_HIDE_SILENCE, "hide-silence")

#define FUTEX_INJECTIONS(X) X(INJECT_NO_GUARD, "no-guard") X(INJECT_DIRTY_PAGES, "dirty-pages") \
    X(INJECT_LAZY_LOCK, "lazy-lock") X(INJECT_GREEDY_LOCK, "greedy-lock") \
    X(INJECT_LOSE_SYSCALL, "lose-syscall") X(INJECT_ANY_ALIGNMENT, "any-alignment") \
    X(INJECT_PRIVATE_KEYS, "private-keys") X(INJECT_ANY_KEY, "any-key") \
    X(INJECT_NO_ORDER, "no-order") X(INJECT_EARLY_TIMEOUT, "early-timeout") \
    X(INJECT_LATE_QUEUE, "late-queue") X(INJECT_BLIND_REQUEUE, "blind-requeue") \
    X(INJECT_ANY_UNLOCK, "any-unlock") X(INJECT_SILENT_DEATH, "silent-death") \
    X(INJECT_NO_INHERIT, "no-inherit") X(INJECT_NO_CHAIN, "no-chain")

/* Each option has 64 of the numbers, one for each of its bits. */
enum injection {
    INJECTIONS(AS_ENUM)
    LAST_OF_INJECT = 63,
    SCHED_INJECTIONS(AS_ENUM)
    LAST_OF_INJECT_SCHED = 127,
    FUTEX_INJECTIONS(AS_ENUM)
};
