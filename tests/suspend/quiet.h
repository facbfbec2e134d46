/* A cycle with PT off. */
#pragma once

#include "tests/suspend/window.h"

extern const struct trace_shape pt_off_shape;

/* For a rig with no tracers. What changed while the machine was awake is left in `window`. */
void quiet_cycle(struct test *t, struct rig *rig, struct window *window);
