/* Time, from the TSC. It counts while the machine is awake, and never goes back. */
#pragma once

#include "kernel/lib/base.h"

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

/* Until this call the TSC is taken to be very fast, so that waits are too long, never short. */
void clock_init(uint64_t tsc_hz);

uint64_t clock_tsc_hz(void);
uint64_t clock_ticks_to_ns(uint64_t ticks);
uint64_t clock_now_ns(void);

/* Valid at any time, in the sleep path too, but not across a sleep: the TSC may restart. */
struct deadline {
    uint64_t start, ticks;
};

struct deadline deadline_in(uint64_t ns);
bool deadline_passed(struct deadline deadline);
void clock_delay(uint64_t ns);

/* Polls until `condition` holds, and gives false if it does not after `timeout_ns`. */
#define poll_until(condition, timeout_ns)                        \
    ({                                                           \
        struct deadline poll_deadline = deadline_in(timeout_ns); \
        bool poll_late, poll_met;                                \
        do {                                                     \
            poll_late = deadline_passed(poll_deadline);          \
            poll_met = (condition);                              \
        } while (!poll_met && !poll_late);                       \
        poll_met;                                                \
    })
