#include "kernel/sched/rcu.h"

#include "kernel/cpu/smp.h"
#include "kernel/options/options.h"
#include "kernel/sched/completion.h"
#include "kernel/sched/scheduler.h"

struct request {
    struct completion over;
    struct list_node node;
};

static struct spinlock lock;
/* A request that comes during a grace period needs the next: some CPUs have already answered. */
static struct list this_period, next_period;
static unsigned cpus_to_answer;
static PER_CPU bool must_answer;

/* A CPU that is not idle ticks at least once more. CPU 0 always does, so each period has an end. */
static void begin_period(void)
{
    this_period = next_period;
    next_period = (struct list){0};
    for_each_online_cpu (index)
        if (index == 0 || (!scheduler_cpu_is_idle(index) && !injected(INJECT_EARLY_GRACE))) {
            store_release(*per_cpu_ptr(&must_answer, cpu_at(index)), true);
            cpus_to_answer++;
        }
}

static void end_period(void)
{
    list_for_each (node, &this_period)
        complete(&container_of(node, struct request, node)->over);
    if (next_period.first)
        begin_period();
}

void rcu_tick(void)
{
    bool *asked = this_cpu_ptr(&must_answer);

    /* A period may be beginning that saw this CPU busy, and this may be its last tick. */
    if (!load_acquire(lock.held) && !load_acquire(*asked))
        return;
    if (injected(INJECT_SLOW_GRACE) && !scheduler_cpu_is_idle(this_cpu()->index))
        return;
    /* Every tick may fall inside a read. So have preempt_enable() answer when this one ends. */
    if (this_cpu()->preempt_count) {
        store_release(this_cpu()->must_reschedule, true);
        return;
    }
    spin_lock_raw(&lock);
    if (*asked) {
        *asked = false;
        if (--cpus_to_answer == 0)
            end_period();
    }
    spin_unlock_raw(&lock);
}

/* Interrupts stay off until it blocks, so the period cannot end first: it is always one wait. */
void rcu_synchronize_at(uintptr_t site)
{
    struct request request = {0};
    bool irq = irq_save();

    spin_lock_raw(&lock);
    list_append(&next_period, &request.node);
    if (!cpus_to_answer)
        begin_period();
    spin_unlock_raw(&lock);
    completion_wait_at(&request.over, FOREVER, site);
    irq_restore(irq);
}
