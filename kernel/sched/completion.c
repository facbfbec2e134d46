#include "kernel/sched/completion.h"

#include "kernel/options/options.h"
#include "kernel/sched/preempt.h"

#define DONE_FOR_ALL UINT64_MAX

static void signal(struct completion *completion, bool all)
{
    spin_lock(&completion->queue.lock);
    if (completion->done != DONE_FOR_ALL)
        completion->done = all ? DONE_FOR_ALL : completion->done + 1;
    wake_up_locked(&completion->queue, all);
    spin_unlock(&completion->queue.lock);
    preempt_if_due();
}

void complete(struct completion *completion)
{
    signal(completion, false);
}

void complete_all(struct completion *completion)
{
    signal(completion, true);
}

/* Fires the `wait` event each time that it is about to block. */
bool completion_wait_at(struct completion *completion, uint64_t timeout_ns, uintptr_t site)
{
    struct wait_queue *queue = &completion->queue;
    struct waiter waiter = {.exclusive = true};
    uint64_t until = time_after(timeout_ns);

    spin_lock(&queue->lock);
    if (completion->done && injected(INJECT_EAGER_WAIT))
        software_event_fire(SOFTWARE_WAIT, site);
    for (bool in_time = true; !completion->done && in_time;) {
        wait_join_locked(queue, &waiter);
        software_event_fire(SOFTWARE_WAIT, site);
        spin_unlock(&queue->lock);
        in_time = wait_block(until);
        spin_lock(&queue->lock);
    }
    wait_leave_locked(queue, &waiter);

    bool passed = completion->done;

    if (passed && completion->done != DONE_FOR_ALL)
        completion->done--;
    spin_unlock(&queue->lock);
    return passed;
}
