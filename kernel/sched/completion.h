/* Waiting for something to be done. All zeros is not yet done. */
#pragma once

#include "kernel/sched/wait.h"

struct completion {
    struct wait_queue queue;
    uint64_t done; /* waits that may pass */
};

/* Lets one wait pass, or every wait from now on. Safe in an interrupt. */
void complete(struct completion *completion);
void complete_all(struct completion *completion);

/* Once a wait has passed, the completer no longer touches the completion. */
#define completion_wait(completion) ((void)completion_wait_at(completion, FOREVER, THIS_SITE))
#define completion_wait_for(completion, ns) completion_wait_at(completion, ns, THIS_SITE)

bool completion_wait_at(struct completion *completion, uint64_t timeout_ns, uintptr_t site);
