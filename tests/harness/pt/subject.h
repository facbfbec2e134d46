/* Intel PT as the subject of a sleep test: a trace on one CPU or several, with its witnesses. */
#pragma once

#include "kernel/options/safeguards.h"
#include "tests/harness/pt/containment.h"
#include "tests/harness/pt/tracer.h"
#include "tests/harness/sleep/engine.h"

/* The heap has room to watch the tables of this many. */
enum { TRACERS_MAX = 512 };

struct trace {
    struct subject subject;

    /* Set by the test. Only the shape is required. */
    const struct trace_shape *shape;
    unsigned cpus;     /* how many trace, up to all_tracers(); 0 means the boot CPU alone */
    uint64_t position; /* where in the ring to sleep; 0 for a seeded place in mid-region */
    bool stays_off;    /* the event must not come back after the sleep */
    bool cuts_stream;  /* the test cuts the packet stream, so it is not sent to be decoded */

    struct tracer *tracers; /* in the order of their CPUs, so the boot CPU's is first */
    struct containment containment;
    struct pt_registers paused;
};

extern const struct subject_steps trace_steps;

/* The subject for sleep_test(): TRACE(&snapshot_topa), or TRACE(&normal_topa, .cpus = 2). */
#define TRACE(...) (&(struct trace){.subject.steps = &trace_steps, .shape = __VA_ARGS__}.subject)

/* The scenario of a control: the driver without its suspend and resume callbacks. */
#define UNFIXED_DRIVER (&(struct scenario){.control_without = BIT(SAFEGUARD_SYSCORE)})

/* For TEST(): the prerequisites of a test that takes a ToPA trace through the chosen state. */
#define TOPA_ACROSS_SLEEP                                                         \
    .needs = NEED_SLEEP | NEED_PT | NEED_TOPA, .control = "suspend.control-topa", \
    .sleeps = SLEEPS_EACH_CYCLE

static inline struct trace *trace_of(const struct cycle *cycle)
{
    return container_of(cycle->subject, struct trace, subject);
}

static inline struct tracer *boot_tracer(const struct cycle *cycle)
{
    return trace_of(cycle)->tracers;
}

#define for_each_tracer(each, cycle)               \
    for (struct tracer *each = boot_tracer(cycle); \
         (each) < boot_tracer(cycle) + (cycle)->subject->writers; (each)++)

/* How many CPUs can trace: the boot CPU, and those others that are online and in on_cpus=. */
unsigned all_tracers(void);

/* Runs `function` on each tracer's CPU with interrupts off, the boot CPU last. */
void on_each_tracer(struct cycle *cycle, void (*function)(struct cycle *, struct tracer *));
