/* The benchmarks that time what is done to blocked threads. docs/suites/futex.md has the method. */
#include "kernel/log/log.h"
#include "tests/bench/bench.h"

/* As long as perf gives its threads to block, so that the CPUs are as deeply idle. */
#define SETTLING_TIME (100 * MILLISECOND)

struct round {
    uint32_t word, second_word;
    struct gate gate;
    enum futex_scope scope;
    uint32_t share;   /* of the blocked threads, for each waker */
    uint32_t at_once; /* in one call */
    uint32_t woken;
    struct waker {
        _Alignas(CACHE_LINE_SIZE) struct round *round;
        uint64_t ticks, faults_before, faults_after;
        uint32_t reached;
    } wakers[];
};

struct workload {
    void (*function)(void *waker);
    unsigned wakers, at_once;
};

static void block(void *argument)
{
    struct round *round = argument;

    if (sys_futex_wait(&round->word, round->scope, 0, FOREVER) == 0)
        __atomic_add_fetch(&round->woken, 1, __ATOMIC_RELAXED);
}

/* Every thread is blocked by now, so a call that reaches none has gone wrong. */
static inline void time_calls(struct waker *waker, bool requeue)
{
    struct round *round = waker->round;
    const enum futex_scope scope = round->scope;
    const uint32_t share = round->share, at_once = round->at_once;
    uint32_t reached = 0;

    gate_pass(&round->gate);
    waker->faults_before = sys_fault_count();

    uint64_t start = read_tsc();

    while (reached < share) {
        long result =
            requeue ? sys_futex_requeue(&round->word, scope, 0, &round->second_word, 0, at_once)
                    : sys_futex_wake(&round->word, scope, at_once);

        if (result <= 0)
            break;
        reached += result;
    }
    waker->ticks = read_tsc() - start;
    waker->faults_after = sys_fault_count();
    waker->reached = reached;
}

static void wake_share(void *waker)
{
    time_calls(waker, false);
}

static void requeue_share(void *argument)
{
    struct waker *waker = argument;

    time_calls(waker, true);
    sys_futex_wake(&waker->round->second_word, waker->round->scope, waker->reached);
}

/* Faults count as timed from the first waker's start to the last one's end, whoever takes them. */
static void collect(struct bench *bench, const struct workload *workload, const struct round *round)
{
    uint64_t before = UINT64_MAX, after = 0, total_ns = 0;
    struct text mean = TEXT(48);

    for (const struct waker *waker = round->wakers; waker < round->wakers + workload->wakers;
         waker++) {
        if (!expect_eq(bench->t, waker->reached, round->share, "threads that the calls reached"))
            return;
        spread_add(&bench->samples, clock_ticks_to_ns(waker->ticks));
        total_ns += clock_ticks_to_ns(waker->ticks);
        before = MIN(before, waker->faults_before);
        after = MAX(after, waker->faults_after);
    }
    if (!expect_eq(bench->t, round->woken, bench->threads, "threads that woke"))
        return;
    bench->setup_faults += before;
    bench->timed_faults += after - before;
    text_add_sample(&mean, bench, total_ns / workload->wakers);
    if (!options.silent)
        log_note("%s%s", bench->t->context, mean.data);
}

static void run_round(struct bench *bench, const struct workload *workload)
{
    struct round *round =
        bench_alloc(bench, sizeof(*round) + workload->wakers * sizeof(struct waker), true);

    if (!round)
        return;
    round->scope = bench->scope;
    round->share = bench->threads / workload->wakers;
    round->at_once = workload->at_once;
    for (unsigned i = 0; i < workload->wakers; i++)
        round->wakers[i].round = round;
    if (!bench_start(bench, bench->threads, block, round, 0) ||
        !bench_start(bench, workload->wakers, workload->function, round->wakers,
                     sizeof(struct waker)))
        return;
    thread_sleep(SETTLING_TIME);
    gate_open(&round->gate);
    if (bench_join(bench))
        collect(bench, workload, round);
}

static void measure(struct bench *bench, struct workload workload)
{
    for (uint64_t number = 1; number <= options.repeat && test_ok(bench->t); number++) {
        test_context(bench->t, "round %lu", number);
        if (number % 10 == 1)
            test_step(bench->t, "measuring");
        if (bench_open(bench))
            run_round(bench, &workload);
        bench_close(bench);
    }
    bench->t->context[0] = '\0';
}

static void wake(struct test *t)
{
    struct bench bench = bench_begin(t, UNIT_MILLISECONDS);

    measure(&bench, (struct workload){wake_share, 1, options.nwakes});
    bench_end(&bench, "repeat=%lu nwakes=%lu", options.repeat, options.nwakes);
}

TEST(wake, 510, "bench.futex-wake", "the time for one thread to wake all that wait on a futex",
     .selection = SELECT_BY_SUITE);

static void wake_parallel(struct test *t)
{
    struct bench bench = bench_begin(t, UNIT_MILLISECONDS);
    unsigned wakers = options.nwakers ? MIN(options.nwakers, bench.threads) : bench.threads;

    if (bench.threads % wakers)
        test_error(t, "nwakers=%u does not divide %u threads evenly", wakers, bench.threads);
    measure(&bench, (struct workload){wake_share, wakers, bench.threads / wakers});
    bench_end(&bench, "repeat=%lu nwakers=%u", options.repeat, wakers);
}

TEST(wake_parallel, 520, "bench.futex-wake-parallel",
     "the time for each of several wakers to wake its share", .selection = SELECT_BY_SUITE);

static void requeue(struct test *t)
{
    struct bench bench = bench_begin(t, UNIT_MILLISECONDS);

    measure(&bench, (struct workload){requeue_share, 1, options.nrequeue});
    bench_end(&bench, "repeat=%lu nrequeue=%lu", options.repeat, options.nrequeue);
}

TEST(requeue, 530, "bench.futex-requeue", "the time to move all waiters to a second futex",
     .selection = SELECT_BY_SUITE);
