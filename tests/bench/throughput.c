/* The benchmarks that count operations for `runtime=` seconds. See docs/suites/futex.md. */
#include "kernel/log/log.h"
#include "kernel/time/watchdog.h"
#include "tests/bench/bench.h"

enum { NEVER_STORED = 1234, SECONDS_BETWEEN_STEPS = 30 };

struct run {
    struct gate gate;
    bool over;
    enum futex_scope scope;
    struct worker {
        _Alignas(CACHE_LINE_SIZE) struct run *run;
        uint32_t *words;
        uint64_t word_count, operations;
        bool went_wrong;
        long wrong_result;
    } workers[];
};

static bool gives(struct worker *worker, long result, long expected)
{
    if (result != expected) {
        worker->went_wrong = true;
        worker->wrong_result = result;
    }
    return result == expected;
}

static void wait_in_vain(void *argument)
{
    struct worker *worker = argument;
    uint32_t *words = worker->words, *end = words + worker->word_count;
    enum futex_scope scope = worker->run->scope;

    gate_pass(&worker->run->gate);
    do {
        for (uint32_t *word = words; word < end; word++)
            if (!gives(worker, sys_futex_wait(word, scope, NEVER_STORED, FOREVER), ERROR_CHANGED))
                return;
        worker->operations += worker->word_count;
    } while (!load_acquire(worker->run->over));
}

static void lock_and_unlock(void *argument)
{
    struct worker *worker = argument;
    enum futex_scope scope = worker->run->scope;

    gate_pass(&worker->run->gate);
    do {
        if (!gives(worker, sys_futex_lock_pi(worker->words, scope, FOREVER), 0))
            return;
        sys_sleep(MICROSECOND);
        if (!gives(worker, sys_futex_unlock_pi(worker->words, scope), 0))
            return;
        worker->operations++;
    } while (!load_acquire(worker->run->over));
}

/* Each worker's words begin `stride` words after the last one's. */
static struct run *set_up(struct bench *bench, uint64_t word_count, uint64_t stride)
{
    struct run *run =
        bench_alloc(bench, sizeof(*run) + bench->threads * sizeof(struct worker), true);
    uint64_t size = ((bench->threads - 1) * stride + word_count) * sizeof(uint32_t);
    uint32_t *words = run ? bench_alloc(bench, size, false) : NULL;

    if (!words)
        return NULL;
    run->scope = bench->scope;
    for (unsigned i = 0; i < bench->threads; i++)
        run->workers[i] =
            (struct worker){.run = run, .words = words + i * stride, .word_count = word_count};
    return run;
}

static void let_them_run(struct bench *bench, uint64_t start)
{
    for (uint64_t second = 1; second <= options.runtime; second++) {
        uint64_t due = start + second * SECOND, now = clock_now_ns();

        thread_sleep(due - MIN(due, now));
        watchdog_feed();
        if (second % SECONDS_BETWEEN_STEPS == 0)
            test_step(bench->t, "still measuring");
    }
}

static void collect(struct bench *bench, const struct run *run, uint64_t microseconds)
{
    for (unsigned i = 0; i < bench->threads; i++) {
        const struct worker *worker = &run->workers[i];
        uint64_t millionths = worker->operations * 1000000;
        uint64_t rate =
            millionths / microseconds * 1000 + millionths % microseconds * 1000 / microseconds;
        struct text sample = TEXT(48);

        if (worker->went_wrong)
            return test_fail(bench->t, "a futex call of thread %u gave %ld (%s)", i,
                             worker->wrong_result,
                             call_error_name(worker->wrong_result) ?: "success");
        spread_add(&bench->samples, rate);
        text_add_sample(&sample, bench, rate);
        if (!options.silent)
            log_note("thread %u: %s", i, sample.data);
        watchdog_feed();
    }
}

/* The clock runs until the last worker has ended, since each first finishes its pass. */
static void measure(struct bench *bench, void (*work)(void *), uint64_t word_count, uint64_t stride)
{
    struct run *run = bench_open(bench) ? set_up(bench, word_count, stride) : NULL;

    if (run && bench_start(bench, bench->threads, work, run->workers, sizeof(struct worker))) {
        test_step(bench->t, "measuring");
        bench->setup_faults = bench->process->space.faults;

        uint64_t start = clock_now_ns();

        gate_open(&run->gate);
        let_them_run(bench, start);
        store_release(run->over, true);
        if (bench_join(bench))
            collect(bench, run, (clock_now_ns() - start) / MICROSECOND);
        bench->timed_faults = bench->process->space.faults - bench->setup_faults;
    }
    bench_close(bench);
}

static void hash(struct test *t)
{
    struct bench bench = bench_begin(t, UNIT_OPS_PER_SECOND);

    measure(&bench, wait_in_vain, options.futexes, options.futexes);
    bench_end(&bench, "runtime=%lu futexes=%lu", options.runtime, options.futexes);
}

TEST(hash, 500, "bench.futex-hash", "futex waits a second that fail the value check, per thread",
     .selection = SELECT_BY_SUITE);

static void lock_pi(struct test *t)
{
    struct bench bench = bench_begin(t, UNIT_OPS_PER_SECOND);

    measure(&bench, lock_and_unlock, 1, options.multi ? CACHE_LINE_SIZE / sizeof(uint32_t) : 0);
    bench_end(&bench, "runtime=%lu multi=%lu", options.runtime, options.multi);
}

TEST(lock_pi, 540, "bench.futex-lock-pi",
     "turns a second at a priority-inheritance lock, per thread", .selection = SELECT_BY_SUITE);
