/* Timers and the tick. Each CPU's hardware timer is set, once, for whichever is due first. */
#pragma once

#include "kernel/lib/list.h"
#include "kernel/time/clock.h"

enum { TICKS_PER_SECOND = 100 };
#define TICK_NS (SECOND / TICKS_PER_SECOND)

/* As a timeout and as a time. */
#define FOREVER UINT64_MAX

/* The clock_now_ns() at which a timeout that starts now runs out. */
static inline uint64_t time_after(uint64_t ns)
{
    uint64_t time;

    return ns == FOREVER || __builtin_add_overflow(clock_now_ns(), ns, &time) ? FOREVER : time;
}

struct timer {
    /* Runs in an interrupt. It may wake threads, but not start or cancel a timer. */
    void (*expired)(struct timer *timer);

    uint64_t due;
    struct timer_queue *queue; /* NULL unless it is pending */
    struct list_node node;
};

void timers_init(void);

/* Both need interrupts off. After a cancel, `expired` is not running and will not run. */
void timer_start(struct timer *timer, uint64_t due);
/* Returns whether it was still pending. */
bool timer_cancel(struct timer *timer);

/* Stops the calling CPU's tick, with interrupts off. Its timer then interrupts only for a timer. */
void tick_stop(void);

/* Runs the calling CPU's timers that are due, ahead of their interrupt. Interrupts must be off. */
void timers_poll(void);

/* An idle CPU other than CPU 0 stops its tick. This restarts it, with interrupts off. */
void tick_resume(void);

/* Moves the calling CPU's timers to CPU 0. */
void timers_hand_over(void);
