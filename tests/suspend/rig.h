/* What a test of PT across sleep works on: watched memory, containment, and a tracer for each CPU.
 */
#pragma once

#include "tests/harness/test.h"
#include "tests/suspend/containment.h"
#include "tests/suspend/tracer.h"

/* More than this would not fit the watch, and show nothing new. */
enum { RIG_TRACERS_MAX = 64 };

struct rig {
    struct watch *watch;
    struct watch_mark bare;
    struct containment containment;
    struct trace_shape shape;
    unsigned tracer_count;
    struct tracer tracers[]; /* tracers[n] is on CPU n */
};

/* With room for `cpus` tracers, and none yet. NULL, with an ERROR on `t`, if it cannot be had. */
struct rig *rig_create(struct test *t, unsigned cpus);
void rig_destroy(struct rig *rig);

/* Replaces the tracers with new ones on the first `cpus` CPUs. False is an ERROR on `t`. */
bool rig_equip(struct rig *rig, struct test *t, const struct trace_shape *shape, unsigned cpus);

/* Runs `function` on each tracer's CPU with interrupts off, the boot CPU last. */
void rig_on_each_cpu(struct rig *rig, void (*function)(struct tracer *, void *), void *context);
