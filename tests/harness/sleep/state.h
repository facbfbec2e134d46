/* The ways in which the machine can go down and come back. */
#pragma once

#include "kernel/lib/text.h"

struct cycle;
struct probe_point;
struct test;

/* What a state does to the registers of a subject. */
enum state_effect {
    STATE_LOSES_REGISTERS,    /* the power goes, so they come back as firmware leaves them */
    STATE_REPLACES_REGISTERS, /* software changes them, so their values are no finding */
    STATE_KEEPS_REGISTERS,    /* nothing touches them, and the subject may run throughout */
    STATE_ENDS_SUBJECT,       /* the subject is not meant to come back */
};

/* Only `name`, `title` and `enter` are required. */
struct sleep_state {
    const char *name;  /* one word, for the log */
    const char *title; /* in a sentence, after "entering" */
    enum state_effect effect;
    bool loses_memory;    /* so what firmware does to it meanwhile cannot be seen */
    uint64_t most_cycles; /* of one test; 0 for no limit */

    /* NULL, or why this machine cannot enter it. The chosen state must have this. */
    const char *(*unavailable)(void);
    /* Round the whole test, while memory can be allocated. If `open` fails it gives the verdict. */
    bool (*open)(struct test *t);
    void (*close)(void);
    /* Before the subject starts, when nothing is measured. */
    void (*before_cycle)(struct cycle *cycle);
    /*
     * Goes down and comes back, through the probe points of kernel/power/sleep.h. It returns true
     * only with proof that the machine was in this state; otherwise it explains in `why`.
     */
    bool (*enter)(struct cycle *cycle, struct text *why);
    /* At each probe point on the boot CPU, after the subject and the scenario. */
    void (*at_probe)(struct cycle *cycle, const struct probe_point *point);
    /* When the cycle has been judged. */
    void (*after_cycle)(struct cycle *cycle);
};

extern const struct sleep_state state_s3, state_idle, state_soft_reset, state_hibernation;

/* The state of every test that does not name one of its own, as state= chose it. */
const struct sleep_state *chosen_state(void);

/* For a test that makes sense in S3 alone. */
const char *s3_unavailable(void);

/* How many resets of the machine the run has announced and come back from. */
extern unsigned announced_resets;
