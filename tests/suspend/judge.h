/* From a cycle's evidence to a verdict. */
#pragma once

#include "tests/suspend/cycle.h"

/* The registers, what is notable about the wake, and the damage if there is any. */
void log_evidence(const struct rig *rig, const struct evidence *evidence);

/* For a driver that is meant to work. Leaves `t` alone if every witness is satisfied. */
void judge_driver(struct test *t, const struct rig *rig, const struct evidence *evidence);

/* For the unfixed driver, which must be caught. Leaves `t` alone if it was. */
void judge_control(struct test *t, const struct evidence *evidence);
