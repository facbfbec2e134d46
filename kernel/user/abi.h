/* What ring 3 and the kernel agree on. docs/suites/futex.md describes the calls. */
#pragma once

#include "kernel/lib/base.h"

#define USER_START (4 * MIB)
#define USER_END BIT(47)

enum call {
    CALL_FUTEX_WAIT,
    CALL_FUTEX_WAKE,
    CALL_FUTEX_REQUEUE,
    CALL_FUTEX_LOCK_PI,
    CALL_FUTEX_UNLOCK_PI,
    CALL_EXIT,
    CALL_SLEEP,
    CALL_MLOCKALL,
    CALL_FAULT_COUNT,
};

/* Added to a futex call's number. */
enum futex_scope { FUTEX_PRIVATE = 0, FUTEX_SHARED = 1 << 8 };

/* The word of a priority-inheritance lock is 0, or its owner's thread ID with these. */
#define FUTEX_WAITERS UINT32_C(0x80000000)
#define FUTEX_OWNER_DIED UINT32_C(0x40000000)
#define FUTEX_OWNER UINT32_C(0x3fffffff)

/* For CALL_MLOCKALL. */
enum { LOCK_CURRENT = 1, LOCK_FUTURE = 2 };

enum call_error {
    ERROR_CHANGED = -1, /* the word does not hold the expected value */
    ERROR_TIMEOUT = -2,
    ERROR_BAD_ADDRESS = -3,
    ERROR_MISALIGNED = -4,
    ERROR_INVALID = -5,
    ERROR_NO_MEMORY = -6,
    ERROR_NOT_OWNER = -7,
    ERROR_NO_OWNER = -8, /* the word names a thread that does not exist */
    ERROR_DEADLOCK = -9,
    ERROR_NO_SUCH_CALL = -10,
};

/* Words for an error, or NULL for any other result. */
const char *call_error_name(long result);
