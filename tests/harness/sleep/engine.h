/*
 * The sleep engine. A sleep test is three values: a state, which is how the machine goes down; a
 * subject, which is what must survive; and a scenario, which is what happens meanwhile.
 */
#pragma once

#include "kernel/power/sleep.h"
#include "tests/harness/sleep/state.h"
#include "tests/harness/sleep/subject.h"
#include "tests/harness/sleep/timing.h"
#include "tests/harness/test.h"

/* Everything is optional. The hooks run on the boot CPU, in this order. */
struct scenario {
    void *context;                    /* the hooks' own */
    uint64_t first_cycle, last_cycle; /* 0 means 1, and cycles= */
    uint64_t spare_bytes;             /* RAM to leave unwatched, for the hooks to allocate */
    bool brief;                       /* for a soak: less work after the wake, and less log */
    /* Makes the test a control: one cycle without these safeguards, which must be caught. */
    uint64_t control_without;

    void (*before_cycle)(struct cycle *cycle);
    /* In place of cycle_sleep(), which it calls. */
    void (*around_sleep)(struct cycle *cycle);
    /* With interrupts off, if the subject is ready, before the suspend callbacks. */
    void (*before_suspend)(struct cycle *cycle);
    /* At every probe point, after the subject's step; but before it at probe_sleep_resumed. */
    void (*at_probe)(struct cycle *cycle, const struct probe_point *point);
    /* With interrupts on, if the subject came back well, before it finishes. */
    void (*after_sleep)(struct cycle *cycle);
    /* After the subject was judged, and before changes of unknown cause in memory are. */
    void (*judge)(struct cycle *cycle);
    /* After every before_cycle, even if that gave an ERROR and so nothing slept. */
    void (*after_cycle)(struct cycle *cycle);
};

/* What the engine saw of one cycle, from before the subject started until the last check. */
struct cycle_record {
    struct moment {
        uint64_t tsc;
        unsigned sleeps, resets;
    } start, end;
    struct cycle_times times;
    bool resumed_well;
    struct damage awake;  /* changes to memory */
    struct damage asleep; /* those that were there at the wake, before the subject restarted */
};

struct cycle {
    struct test *t;
    const struct sleep_state *state;
    struct subject *subject;
    const struct scenario *scenario;
    void *context; /* the scenario's */
    struct watch *watch;
    struct watch_mark subject_mark;
    bool terse; /* timings=summary, after the first cycle: log only what is news */

    /* A hook may change these. */
    uint64_t number, last;
    enum state_effect effect;
    bool sends_evidence; /* by default in the first cycle and the last */
    bool repeat;         /* the cycle showed nothing, and is to be run again */

    struct cycle_record record;
};

/*
 * Sets up, runs the cycles, tears down and gives the verdict, which is PASS unless something
 * objected. `subject` and `scenario` may be NULL.
 */
void sleep_test(struct test *t, const struct sleep_state *state, struct subject *subject,
                const struct scenario *scenario);

/* For a test that began with no subject, between two cycles. False is an ERROR. */
bool cycle_change_subject(struct cycle *cycle, struct subject *subject);

/* Enters the state. If the machine did not get there, that is an ERROR. */
void cycle_sleep(struct cycle *cycle);

/* Whether firmware really put the machine to sleep in this cycle, so far. */
bool cycle_slept(const struct cycle *cycle);

/* Adds what changed to the record. Low memory above page 0 and free RAM count only if `deep`. */
void cycle_check_memory(struct cycle *cycle, bool deep);

/* Logs a finding. `bytes` may be NULL, and `where` names the memory for people. */
void report_changed_memory(bool asleep, struct span span, const uint8_t *bytes, const char *where);

/* Calls an optional step of the subject. The second form is for those that return a bool. */
#define SUBJECT_STEP(cycle, step, ...) \
    ((cycle)->subject->steps->step ? (cycle)->subject->steps->step(cycle, ##__VA_ARGS__) : (void)0)
#define SUBJECT_PASSES(cycle, step, ...) \
    (!(cycle)->subject->steps->step || (cycle)->subject->steps->step(cycle, ##__VA_ARGS__))
