/* A trace event in watched memory: what a test of PT across sleep works on. */
#pragma once

#include "tests/harness/test.h"
#include "tests/suspend/containment.h"

struct trace_mode {
    const char *description;
    bool topa, snapshot;
};

extern const struct trace_mode mode_snapshot_single, mode_snapshot_topa, mode_normal_topa;

struct rig {
    const struct trace_mode *mode;
    uint64_t *random;
    struct watch *watch;
    struct containment containment;
    struct aux_buffer aux;
    struct event event;
    bool reading;            /* normal mode: the reader keeps the event going */
    uint8_t *before, *after; /* room for two copies of the ring */
};

/* NULL, with an ERROR on `t`, if it cannot be had. The event is disabled. */
struct rig *rig_create(struct test *t, const struct trace_mode *mode);
void rig_destroy(struct rig *rig);

bool rig_start(struct rig *rig);
void rig_stop(struct rig *rig);

/* Where in the ring the registers lead. False if they lead elsewhere. */
bool rig_locate(const struct rig *rig, const struct pt_registers *registers, uint64_t *position);

/* Runs the workload for at least this many bytes of trace. */
void rig_trace(struct rig *rig, size_t bytes);

/*
 * With interrupts off, traces until the position is in [target, target + RIG_STEER_TOLERANCE).
 * False if the trace does not move, or leaves the ring.
 */
enum { RIG_STEER_TOLERANCE = 0x200 };
bool rig_steer(struct rig *rig, uint64_t target);
