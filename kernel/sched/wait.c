#include "kernel/sched/wait.h"

#include "kernel/options/options.h"
#include "kernel/sched/run_queue.h"

void wait_join_locked(struct wait_queue *queue, struct waiter *waiter)
{
    if (!waiter->queued)
        list_insert_after(&queue->waiters, waiter->exclusive ? queue->waiters.last : NULL,
                          &waiter->node);
    waiter->queued = true;
    waiter->thread = thread_current();
    thread_prepare_to_block();
}

void wait_leave_locked(struct wait_queue *queue, struct waiter *waiter)
{
    if (waiter->queued)
        list_remove(&queue->waiters, &waiter->node);
    waiter->queued = false;
}

/* A waiter takes the lock before it returns, so its entry outlives this. */
void wake_up_locked(struct wait_queue *queue, bool all)
{
    INJECT(INJECT_WAKE_HERD, all = true);
    list_for_each (node, &queue->waiters) {
        struct waiter *waiter = container_of(node, struct waiter, node);

        wait_leave_locked(queue, waiter);
        thread_wake(waiter->thread);
        if (waiter->exclusive && !all)
            return;
    }
}

static void wake(struct wait_queue *queue, bool all)
{
    spin_lock(&queue->lock);
    wake_up_locked(queue, all);
    spin_unlock(&queue->lock);
    preempt_if_due();
}

void wake_up(struct wait_queue *queue)
{
    wake(queue, false);
}

void wake_up_all(struct wait_queue *queue)
{
    wake(queue, true);
}

/* Fires the `wait` event for shared waiters, exclusive waiters and sleep-on calls. */
void wait_prepare(struct wait_queue *queue, struct waiter *waiter, uintptr_t site)
{
    spin_lock(&queue->lock);
    software_event_fire(SOFTWARE_WAIT, site);
    wait_join_locked(queue, waiter);
    spin_unlock(&queue->lock);
}

bool wait_block(uint64_t until)
{
    /* The classic mistake: this forgets a wake-up that came since the condition was checked. */
    INJECT(INJECT_LOSE_WAKEUP, thread_prepare_to_block());

    bool irq = irq_save(), in_time = thread_block(until);

    software_wait_ended();
    INJECT(INJECT_EXTRA_WAIT, software_event_fire(SOFTWARE_WAIT, THIS_SITE));
    irq_restore(irq);
    return in_time;
}

static void wake_next_exclusive(struct wait_queue *queue)
{
    INJECT(INJECT_KEEP_WAKEUP, return );
    list_for_each (node, &queue->waiters) {
        struct waiter *waiter = container_of(node, struct waiter, node);

        if (waiter->exclusive) {
            wait_leave_locked(queue, waiter);
            return thread_wake(waiter->thread);
        }
    }
}

/*
 * An exclusive waiter that is woken after its last look at the condition has used up a wake-up
 * that may have announced something for the next in line. So it hands that on.
 */
bool wait_finish(struct wait_queue *queue, struct waiter *waiter)
{
    spin_lock(&queue->lock);
    bool woken = !waiter->queued;

    wait_leave_locked(queue, waiter);
    thread_cancel_block();
    software_wait_ended();
    if (woken && waiter->exclusive)
        wake_next_exclusive(queue);
    spin_unlock(&queue->lock);
    preempt_if_due();
    return woken;
}

bool sleep_on_at(struct wait_queue *queue, uint64_t timeout_ns, uintptr_t site)
{
    struct waiter waiter = {0};

    wait_prepare(queue, &waiter, site);
    wait_block(time_after(timeout_ns));
    return wait_finish(queue, &waiter);
}

bool reschedule_point_at(uintptr_t site)
{
    bool irq = irq_save();
    bool due = irq && !this_cpu()->preempt_count && !load_acquire(freezer) &&
               top_priority(this_run_queue()) >= thread_current()->priority;

    if (due || injected(INJECT_EAGER_WAIT))
        software_event_fire(SOFTWARE_WAIT, site);
    if (due) {
        schedule(false);
        software_wait_ended();
    }
    irq_restore(irq);
    return due;
}
