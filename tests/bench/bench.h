/*
 * What the futex benchmarks share. The test's own thread sets a process up, and only threads in
 * ring 3 do what is timed. A function that gives false or NULL has given the test its verdict.
 */
#pragma once

#include "kernel/options/options.h"
#include "kernel/user/calls.h"
#include "kernel/user/process.h"
#include "tests/bench/spread.h"
#include "tests/harness/expect.h"

/* Samples are thousandths of an operation a second, or nanoseconds. */
enum bench_unit { UNIT_OPS_PER_SECOND, UNIT_MILLISECONDS };

struct bench {
    struct test *t;
    enum bench_unit unit;
    unsigned threads;
    enum futex_scope scope;

    struct process *process;
    struct spread samples;
    uint64_t setup_faults, timed_faults;
};

struct bench bench_begin(struct test *t, enum bench_unit unit);

/* Logs the result, if all went well. `settings` are the benchmark's own, as "name=value". */
void bench_end(struct bench *bench, const char *settings, ...) PRINTF_LIKE(2);

/* A fresh process, with its memory locked if mlockall=1. Close it whatever happens. */
bool bench_open(struct bench *bench);
void bench_close(struct bench *bench);

/* Zeroed heap. The test's thread may use it only if it is `touched`, that is, faulted in. */
void *bench_alloc(struct bench *bench, uint64_t size, bool touched);

/*
 * Starts `count` threads, one to a CPU in turn, and waits until all have blocked. Each one's
 * argument lies `stride` bytes after the last one's.
 */
bool bench_start(struct bench *bench, unsigned count, void (*function)(void *), void *arguments,
                 size_t stride);

/* Waits for every thread to end. */
bool bench_join(struct bench *bench);

/* Holds threads until the test's thread lets them all go. */
struct gate {
    uint32_t open;
};

void gate_pass(struct gate *gate);
void gate_open(struct gate *gate);

/* Adds a sample in the benchmark's unit, with the unit. */
void text_add_sample(struct text *text, const struct bench *bench, uint64_t sample);
