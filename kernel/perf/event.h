/*
 * Events, after the manner of Linux's perf. An event stays with the CPU that enables it, or follows
 * a thread. Events can form a group, whose members have the hardware only while its leader has.
 */
#pragma once

#include "kernel/lib/list.h"
#include "kernel/perf/irq_work.h"

struct aux_buffer;
struct event;
struct thread;
struct trap_frame;

/* All but `open` and `close` are called with interrupts off. */
struct event_source {
    const char *name;
    /* Returns NULL, or why the event cannot be had. */
    const char *(*open)(struct event *event);
    void (*close)(struct event *event); /* optional */
    /* Gives the event the hardware and starts it; takes it off, bringing its buffer up to date. */
    bool (*add)(struct event *event);
    void (*remove)(struct event *event);
    /* Optional. Stops it, with the hardware still its own, or starts it again. */
    void (*set_throttled)(struct event *event, bool throttled);
    /* Optional. As cheap as can be: only the output is switched off and on. */
    void (*set_paused)(struct event *event, bool paused);
    /* Copies the newest `size` bytes of a snapshot buffer. May be called from an NMI. */
    bool (*sample_aux)(struct event *event, void *to, size_t size);

    struct event_source *next;
};

struct event_sample {
    uintptr_t site; /* the code that caused it */
    const struct thread *thread;
    const struct trap_frame *frame; /* what a counter's NMI interrupted; NULL for other sources */
};

/* The most samples that a CPU's counter takes between two ticks: 100,000 a second. */
enum { EVENT_SAMPLE_LIMIT = 1000 };

enum event_state {
    EVENT_OFF,
    EVENT_INACTIVE, /* enabled, but scheduled out */
    EVENT_ACTIVE,   /* it has the hardware, even while throttled or paused */
};

struct event {
    /* Set by the owner before event_open(). */
    uint64_t config;      /* its meaning is the source's */
    const void *settings; /* likewise; may be NULL */
    struct aux_buffer *aux;
    struct event *leader; /* NULL unless it joins that event's group; close it before its leader */
    /* For sources that count. They run with interrupts off, and may neither wake nor wait. */
    uint64_t sample_period; /* `sampled` runs at every so many counts; 0 for never */
    uint64_t sample_limit;  /* in place of EVENT_SAMPLE_LIMIT, unless it is 0 */
    void (*sampled)(struct event *event, const struct event_sample *sample);
    void (*waited)(struct event *event, uintptr_t site, uint64_t ns); /* optional: a wait ended */

    uint64_t count;
    struct list_node listener;
    struct thread *thread; /* the one that it follows, or NULL */
    struct list members;
    struct list_node node; /* in its leader's members, or in its thread's events */
    const struct event_source *source;
    void *source_data;
    enum event_state state;
    struct irq_work deferred_disable;
};

void event_source_register(struct event_source *source);

/* Returns NULL, or why not. The event starts disabled. */
const char *event_open(struct event *event, const char *source_name);
void event_close(struct event *event);

/*
 * Makes a disabled leader follow `thread` from now on. Others may use the event only while that
 * thread is not started, blocked or ended. Close the event before the thread is joined.
 */
void event_follow(struct event *event, struct thread *thread);

/* Returns whether it is active. One that waits for its leader or its thread is left inactive. */
bool event_enable(struct event *event);
void event_disable(struct event *event);

/* Takes an active event off the hardware, and puts an inactive one back. */
void event_schedule_out(struct event *event);
bool event_schedule_in(struct event *event);

/* These do nothing unless the event is active. Throttling applies to its whole group. */
void event_set_throttled(struct event *event, bool throttled);
void event_set_paused(struct event *event, bool paused);

/* Safe in an NMI: the event is disabled once interrupts are on. */
void event_disable_later(struct event *event);

/* Safe in an NMI. False unless the event is active and has a snapshot buffer that large. */
bool event_sample_aux(struct event *event, void *to, size_t size);

/* For a counter's NMI: takes a sample. At the limit it throttles the group until the next tick. */
void event_overflow(struct event *event, const struct trap_frame *frame);

/* For the scheduler, with interrupts off and no lock held. */
void events_switch_out(struct thread *thread);
void events_switch_in(struct thread *thread);
void events_tick(void);
