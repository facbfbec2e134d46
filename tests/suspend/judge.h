/* From a cycle's evidence to a verdict. */
#pragma once

#include "tests/suspend/cycle.h"

/* For a driver that is meant to work. Leaves the verdict alone if every witness is satisfied. */
void judge_driver(const struct cycle *cycle);

/* For a cycle whose trace is not meant to come back: it started, and wrote nowhere else. */
void judge_one_way(const struct cycle *cycle);

/* For the unfixed driver, which must be caught. Leaves the verdict alone if it was. */
void judge_control(const struct cycle *cycle);

/* An ERROR if memory changed and the trace cannot be blamed. */
void judge_unexplained(struct test *t, const struct window *window);
