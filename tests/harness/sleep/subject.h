/* What must survive a sleep. A subject embeds `struct subject`, and supplies the steps. */
#pragma once

#include "kernel/probe.h"
#include "tests/harness/memory/watch.h"

struct cycle;

/* Where a subject's hardware writes for one CPU, and whether it went on there after the wake. */
struct subject_output {
    unsigned cpu;
    const struct span *regions;
    size_t region_count;
    bool went_on;
};

/* All are optional, and run on the boot CPU. A step that returns false has seen a failure. */
struct subject_steps {
    /* Round all cycles. `open` allocates from the cycle's watch; if it fails it gives an ERROR. */
    bool (*open)(struct cycle *cycle);
    void (*close)(struct cycle *cycle);

    /* One cycle, in order. Interrupts are off from `before_suspend` to `resumed`. */
    bool (*start)(struct cycle *cycle);
    bool (*before_suspend)(struct cycle *cycle); /* at probe_sleep_quiesced */
    void (*suspended)(struct cycle *cycle);      /* at probe_sleep_suspended */
    void (*at_wake)(struct cycle *cycle);        /* at probe_wake_first */
    void (*restored)(struct cycle *cycle);       /* at probe_wake_restored */
    bool (*resumed)(struct cycle *cycle);        /* at probe_sleep_resumed */
    void (*finish)(struct cycle *cycle);
    void (*judge)(struct cycle *cycle);
    void (*send_evidence)(struct cycle *cycle); /* of a cycle that passed, for the host to check */

    /* At every probe point of every CPU, for those of the subject's own driver. */
    void (*at_probe)(struct cycle *cycle, const struct probe_point *point);
    /* Round a check of memory with interrupts off, for a subject that would record it. */
    void (*set_paused)(struct cycle *cycle, bool paused);

    /* For states that cut no power: puts the registers to their reset values. */
    void (*reset)(struct cycle *cycle);
    /* For states that copy memory: a FAIL unless the hardware has stopped. */
    bool (*expect_stopped)(struct cycle *cycle, const char *when);

    /* For a subject that writes to memory. */
    blame_function *blame; /* its context is the cycle */
    struct subject_output (*output)(const struct cycle *cycle, unsigned index);
};

struct subject {
    const struct subject_steps *steps;
    /* Set by `open`. */
    const char *name; /* one word, for the log */
    unsigned writers; /* how many CPUs have an `output` */
};
