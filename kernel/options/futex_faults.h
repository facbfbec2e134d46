/* The values of `inject_futex=`. docs/futexes.md says which test must notice each. */
#pragma once

/* clang-format off */
#define FUTEX_FAULTS(X) \
    X(NO_GUARD, "no-guard") \
    X(DIRTY_PAGES, "dirty-pages") \
    X(LAZY_LOCK, "lazy-lock") \
    X(GREEDY_LOCK, "greedy-lock") \
    X(LOSE_SYSCALL, "lose-syscall") \
    X(ANY_ALIGNMENT, "any-alignment") \
    X(PRIVATE_KEYS, "private-keys") \
    X(ANY_KEY, "any-key") \
    X(NO_ORDER, "no-order") \
    X(EARLY_TIMEOUT, "early-timeout") \
    X(LATE_QUEUE, "late-queue") \
    X(BLIND_REQUEUE, "blind-requeue") \
    X(ANY_UNLOCK, "any-unlock") \
    X(SILENT_DEATH, "silent-death") \
    X(NO_INHERIT, "no-inherit") \
    X(NO_CHAIN, "no-chain")
/* clang-format on */

#define FUTEX_FAULT_AS_ENUM(id, name) FUTEX_FAULT_##id,
#define FUTEX_FAULT_AS_NAME(id, name) name "|"

enum futex_fault { FUTEX_FAULTS(FUTEX_FAULT_AS_ENUM) };
#define FUTEX_FAULT_NAMES FUTEX_FAULTS(FUTEX_FAULT_AS_NAME)

#define futex_injected(id) __builtin_expect(!!(options.inject_futex & BIT(FUTEX_FAULT_##id)), 0)
