/* The benchmarks that time what is done to blocked threads. docs/suites/futex.md has the method. */
#include "kernel/log/log.h"
#include "tests/bench/bench.h"

/* As long as perf gives its threads to block, so that the CPUs are as deeply idle. */
#define SETTLING_TIME (100 * MILLISECOND)

struct round {
    uint32_t word, second_word;
    struct gate gate;
    enum futex_scope scope;
    uint32_t share;   /* of the blocked threads, for each actor */
    uint32_t at_once; /* in one call */
    uint32_t woken;
    struct actor {
        _Alignas(CACHE_LINE_SIZE) struct round *round;
        uint64_t ticks, faults_before, faults_after;
        uint32_t reached;
    } actors[];
};

struct plan {
    void (*act)(void *actor);
    unsigned actors, at_once;
};

static void block(void *argument)
{
    struct round *round = argument;

    if (sys_futex_wait(&round->word, round->scope, 0, FOREVER) == 0)
        __atomic_add_fetch(&round->woken, 1, __ATOMIC_RELAXED);
}

/* Every thread is blocked by now, so a call that reaches none has gone wrong. */
static inline void time_calls(struct actor *actor, bool requeue)
{
    struct round *round = actor->round;
    const enum futex_scope scope = round->scope;
    const uint32_t share = round->share, at_once = round->at_once;
    uint32_t reached = 0;

    gate_pass(&round->gate);
    actor->faults_before = sys_fault_count();

    uint64_t start = read_tsc();

    while (reached < share) {
        long result =
            requeue ? sys_futex_requeue(&round->word, scope, 0, &round->second_word, 0, at_once)
                    : sys_futex_wake(&round->word, scope, at_once);

        if (result <= 0)
            break;
        reached += result;
    }
    actor->ticks = read_tsc() - start;
    actor->faults_after = sys_fault_count();
    actor->reached = reached;
}

static void wake_share(void *actor)
{
    time_calls(actor, false);
}

static void requeue_share(void *argument)
{
    struct actor *actor = argument;

    time_calls(actor, true);
    sys_futex_wake(&actor->round->second_word, actor->round->scope, actor->reached);
}

/* Faults count as timed from the first actor's start to the last one's end, whoever takes them. */
static void collect(struct bench *bench, const struct plan *plan, const struct round *round)
{
    uint64_t before = UINT64_MAX, after = 0, total_ns = 0;
    struct text mean = TEXT(48);

    for (const struct actor *actor = round->actors; actor < round->actors + plan->actors; actor++) {
        if (actor->reached != round->share)
            return test_fail(bench->t, "the calls reached %u threads, expected %u", actor->reached,
                             round->share);
        spread_add(&bench->samples, clock_ticks_to_ns(actor->ticks));
        total_ns += clock_ticks_to_ns(actor->ticks);
        before = MIN(before, actor->faults_before);
        after = MAX(after, actor->faults_after);
    }
    if (round->woken != bench->threads)
        return test_fail(bench->t, "%u threads woke, expected %u", round->woken, bench->threads);
    bench->setup_faults += before;
    bench->timed_faults += after - before;
    text_add_sample(&mean, bench, total_ns / plan->actors);
    if (!options.silent)
        log_note("%s%s", bench->t->context, mean.data);
}

static void run_round(struct bench *bench, const struct plan *plan)
{
    struct round *round =
        bench_alloc_touched(bench, sizeof(*round) + plan->actors * sizeof(struct actor));

    if (!round)
        return;
    round->scope = bench->scope;
    round->share = bench->threads / plan->actors;
    round->at_once = plan->at_once;
    for (unsigned i = 0; i < plan->actors; i++)
        round->actors[i].round = round;
    if (!bench_start(bench, bench->threads, block, round, 0) ||
        !bench_start(bench, plan->actors, plan->act, round->actors, sizeof(struct actor)))
        return;
    thread_sleep(SETTLING_TIME);
    gate_open(&round->gate);
    if (bench_join(bench))
        collect(bench, plan, round);
}

static void measure(struct bench *bench, struct plan plan)
{
    for (uint64_t number = 1; number <= options.repeat && test_ok(bench->t); number++) {
        test_context(bench->t, "round %lu", number);
        if (number % 10 == 1)
            test_step(bench->t, "measuring");
        if (bench_open(bench))
            run_round(bench, &plan);
        bench_close(bench);
    }
    bench->t->context[0] = '\0';
}

static void wake(struct test *t)
{
    struct bench bench = bench_begin(t, UNIT_MILLISECONDS);

    measure(&bench, (struct plan){wake_share, 1, options.nwakes});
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
    measure(&bench, (struct plan){wake_share, wakers, bench.threads / wakers});
    bench_end(&bench, "repeat=%lu nwakers=%u", options.repeat, wakers);
}

TEST(wake_parallel, 520, "bench.futex-wake-parallel",
     "the time for each of several wakers to wake its share", .selection = SELECT_BY_SUITE);

static void requeue(struct test *t)
{
    struct bench bench = bench_begin(t, UNIT_MILLISECONDS);

    measure(&bench, (struct plan){requeue_share, 1, options.nrequeue});
    bench_end(&bench, "repeat=%lu nrequeue=%lu", options.repeat, options.nrequeue);
}

TEST(requeue, 530, "bench.futex-requeue", "the time to move all waiters to a second futex",
     .selection = SELECT_BY_SUITE);
