#include "kernel/time/timer.h"

#include "kernel/cpu/cpu.h"
#include "kernel/lib/spinlock.h"
#include "kernel/options/options.h"
#include "kernel/sched/rcu.h"
#include "kernel/sched/scheduler.h"
#include "kernel/time/watchdog.h"

struct timer_queue {
    struct spinlock lock;
    struct list timers; /* the earliest first */

    /* Only the queue's own CPU uses these. */
    bool ticking, armed;
    uint64_t next_tick, armed_for;
};

static PER_CPU struct timer_queue timer_queue;

static struct timer *timer_of(struct list_node *node)
{
    return container_of(node, struct timer, node);
}

static void interrupt_by(struct timer_queue *queue, uint64_t due)
{
    if (due == FOREVER || (queue->armed && queue->armed_for <= due))
        return;

    uint64_t now = clock_now_ns();

    queue->armed = true;
    queue->armed_for = due;
    irq_controller->arm_timer(due > now ? due - now : 0);
}

static void insert(struct timer_queue *queue, struct timer *timer)
{
    struct list_node *before = queue->timers.last;

    while (before && timer_of(before)->due > timer->due)
        before = before->previous;
    list_insert_after(&queue->timers, before, &timer->node);
    store_release(timer->queue, queue);
}

void timer_start(struct timer *timer, uint64_t due)
{
    struct timer_queue *queue = this_cpu_ptr(&timer_queue);

    INJECT(INJECT_EARLY_TIMER, due -= MIN(due, TICK_NS));
    timer->due = due;
    spin_lock_raw(&queue->lock);
    insert(queue, timer);
    spin_unlock_raw(&queue->lock);
    interrupt_by(queue, due);
}

bool timer_cancel(struct timer *timer)
{
    for (struct timer_queue *queue; (queue = load_acquire(timer->queue));) {
        spin_lock_raw(&queue->lock);
        bool here = timer->queue == queue;

        if (here) {
            list_remove(&queue->timers, &timer->node);
            timer->queue = NULL;
        }
        spin_unlock_raw(&queue->lock);
        if (here)
            return true;
    }
    return false;
}

/* Returns when the next one is due. */
static uint64_t run_expired(struct timer_queue *queue, uint64_t now)
{
    uint64_t next = FOREVER;

    spin_lock_raw(&queue->lock);
    list_for_each (node, &queue->timers) {
        struct timer *timer = timer_of(node);

        if (timer->due > now) {
            next = timer->due;
            break;
        }
        list_remove(&queue->timers, node);
        timer->expired(timer);
        store_release(timer->queue, NULL); /* last: its owner may now free it */
    }
    spin_unlock_raw(&queue->lock);
    return next;
}

void timers_poll(void)
{
    run_expired(this_cpu_ptr(&timer_queue), clock_now_ns());
}

/* Returns whether the CPU needs another. */
static bool tick(const struct trap_frame *frame)
{
    bool busy = scheduler_tick();

    rcu_tick();
    if (this_cpu() != &boot_cpu)
        return busy;
    watchdog_tick(frame);
    return true;
}

static void timer_interrupt(struct trap_frame *frame)
{
    struct timer_queue *queue = this_cpu_ptr(&timer_queue);
    uint64_t now = clock_now_ns(), next = run_expired(queue, now);

    if (queue->ticking && now >= queue->next_tick) {
        queue->ticking = tick(frame);
        queue->next_tick = now + TICK_NS;
    }
    queue->armed = false;
    interrupt_by(queue, queue->ticking ? MIN(next, queue->next_tick) : next);
}

void tick_stop(void)
{
    this_cpu_ptr(&timer_queue)->ticking = false;
}

void tick_resume(void)
{
    struct timer_queue *queue = this_cpu_ptr(&timer_queue);

    if (queue->ticking)
        return;
    queue->ticking = true;
    queue->next_tick = time_after(TICK_NS);
    interrupt_by(queue, queue->next_tick);
}

/* CPU 0 always ticks, so it finds them at most a tick late. */
void timers_hand_over(void)
{
    struct timer_queue *from = this_cpu_ptr(&timer_queue);
    struct timer_queue *to = per_cpu_ptr(&timer_queue, &boot_cpu);

    spin_lock_raw(&from->lock);
    spin_lock_raw(&to->lock);
    list_for_each (node, &from->timers) {
        list_remove(&from->timers, node);
        insert(to, timer_of(node));
    }
    spin_unlock_raw(&to->lock);
    spin_unlock_raw(&from->lock);
    from->ticking = from->armed = false;
}

void timers_init(void)
{
    irq_set_handler(VECTOR_TICK, timer_interrupt);
    tick_resume();
}
