/* System sleep. */
#pragma once

#include "kernel/lib/text.h"
#include "kernel/probe.h"

/* What the firmware's driver does for each step. A failure is explained in `error`. */
struct platform_sleep_ops {
    /* NULL, or why this machine cannot sleep. */
    const char *(*unavailable)(void);
    /* With interrupts on. */
    bool (*prepare)(phys_t waking_vector, struct text *error);
    /* With interrupts off. Arms the alarm and cuts the power: it returns only if that failed. */
    void (*enter)(unsigned seconds, struct text *error);
    /* With interrupts off, after `enter`, whether or not the machine slept. */
    void (*leave)(bool slept);
    /* With interrupts on, after `prepare`, whatever came of it. */
    void (*finish)(void);
};

void sleep_set_platform(const struct platform_sleep_ops *ops);
const struct platform_sleep_ops *sleep_platform(void);

/* NULL, or why this machine cannot sleep. */
const char *sleep_unavailable(void);

/*
 * Takes the kernel down, has firmware's `ops` put the machine to sleep, and brings it back. True
 * only if the processor came back through cpu_wake_entry. Interrupts must be on.
 */
bool sleep_through(const struct platform_sleep_ops *ops, unsigned seconds, struct text *error);

/* The same with no part for firmware, as for a kexec jump: `enter` takes the place of the sleep. */
bool sleep_in_software(void (*enter)(void *context), void *context, struct text *error);

/*
 * Waits until `awake=` seconds after the last wake, which power supplies and embedded controllers
 * need before the next sleep. sleep_through() begins with this.
 */
void sleep_stay_awake(void);

/* Suspend-to-idle: `wait` runs with threads and devices stopped. No syscore callback runs. */
void sleep_to_idle(void (*wait)(void *context), void *context);

/* How often firmware has put the machine to sleep. Counted before the first probe point of a wake.
 */
unsigned sleep_count(void);

/* In this order, all with interrupts off. The two of a wake come only if the machine slept. */
extern const struct probe_point
    probe_sleep_quiesced,  /* firmware is prepared; no suspend callback has run */
    probe_sleep_suspended, /* all suspend callbacks have run, and none refused */
    probe_wake_first,      /* the processor's own state is back; no driver has run */
    probe_wake_restored,   /* after the early-restore callbacks */
    probe_sleep_resumed;   /* after the resume callbacks or their rollback, before any AML */

/* At the end of suspend-to-idle, with interrupts off. */
extern const struct probe_point probe_idle_left;
