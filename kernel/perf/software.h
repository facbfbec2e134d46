/* Software events count or sample what the kernel does. See docs/suites/sched.md. */
#pragma once

#include "kernel/options/words.h"
#include "kernel/perf/event.h"

/* An event's `config`: whether it follows the thread that enables it, or stays with the CPU. */
enum { SOFTWARE_PER_THREAD, SOFTWARE_PER_CPU };

/* What a thread carries. Its counts run from its creation, whether or not an event listens. */
struct thread_events {
    uint64_t counts[SOFTWARE_EVENTS];
    struct list listeners;
    struct list followers; /* the hardware events that are scheduled in and out with it */
    bool scheduled_in;     /* kept only while there are any */
    uintptr_t wait_site;   /* 0 unless a wait is being timed */
    uint64_t wait_began_ns;
};

/* The address of the calling code, even where it is inlined or ends in a tail call. */
#define THIS_SITE                                              \
    ({                                                         \
        uintptr_t this_site;                                   \
        __asm__ volatile("lea (%%rip), %0" : "=r"(this_site)); \
        this_site - 1;                                         \
    })

void software_events_init(void);
const char *software_event_name(enum software_event kind);

/* Counts one for the current thread and CPU. Interrupts must be off. */
void software_event_fire(enum software_event kind, uintptr_t site);

/* The current thread runs again after its latest SOFTWARE_WAIT. Interrupts must be off. */
void software_wait_ended(void);
