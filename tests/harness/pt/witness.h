/* The steps of a cycle for one tracer, in order. Each runs on its CPU, with interrupts off. */
#pragma once

#include "tests/harness/pt/subject.h"

void witness_start(struct cycle *cycle, struct tracer *tracer);

/* AML has run for an unknown time, so this brings the trace to a known place. */
void witness_steer(struct cycle *cycle, struct tracer *tracer);

/* The driver has stopped the trace, or should have: notes where, and marks what lies ahead. */
void witness_sleep(struct cycle *cycle, struct tracer *tracer);

/* The registers are as firmware left them. */
void witness_wake(struct tracer *tracer);

/* Firmware's trace is stopped and ours not yet started: contains whatever comes next. */
void witness_restore(struct cycle *cycle, struct tracer *tracer);

/* Before interrupts and AML, whose trace could lap the ring. */
void witness_resume(struct cycle *cycle, struct tracer *tracer);

/* Whole laps: through every region and table, and the PMIs of normal mode. */
void witness_run_on(struct tracer *tracer, unsigned laps);

/* Normal mode: with nobody reading and no PMI, the trace must end at its ToPA STOP entry. */
void witness_fill(struct tracer *tracer);

void witness_stop(struct tracer *tracer);

/* At any time. */
void witness_enable(struct cycle *cycle, struct tracer *tracer);
blame_function witness_blame;

/* Takes an AUX sample, which must be the bytes before the place where its restart goes on. */
void witness_sample(struct tracer *tracer);
