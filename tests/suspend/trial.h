/* Running a scenario for `cycles=` cycles: the whole body of most tests in this suite. */
#pragma once

#include "tests/suspend/cycle.h"

/* The prerequisites of a test that takes a ToPA trace through S3. */
#define TOPA_ACROSS_S3                                                         \
    .needs = NEED_S3 | NEED_PT | NEED_TOPA, .control = "suspend.control-topa", \
    .sleeps = SLEEPS_EACH_CYCLE

extern const struct scenario plain_s3;

/* Runs one cycle as the test's `number`th, logs it and judges it. */
void trial_cycle(struct cycle *cycle, uint64_t number);

/* Starts a cycle's stretch of the log, and of the record that outlives a hang. */
void trial_announce(struct test *t, uint64_t number);

struct trial {
    const struct trace_shape *shape;
    const struct scenario *scenario;
    void *context;
    unsigned tracers; /* 0 means 1 */
    /* Optional: cycles go in rounds, and this sets each one up. False ends the round. */
    bool (*next_in_round)(struct cycle *cycle, unsigned index);
};

/* Gives the verdict: PASS unless a witness or the scenario objects. */
void trial_run(struct test *t, const struct trial *trial);

/* One cycle of the unfixed driver, which passes by being caught. */
void trial_run_control(struct test *t, const struct trace_shape *shape,
                       const struct scenario *scenario);
