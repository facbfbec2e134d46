#include "tests/bench/bench.h"

#include "kernel/cpu/smp.h"
#include "kernel/lib/string.h"
#include "kernel/log/log.h"
#include "kernel/mm/page.h"
#include "kernel/sched/futex.h"
#include "kernel/time/watchdog.h"

static const char *const unit_names[] = {
    [UNIT_OPS_PER_SECOND] = "ops/s", [UNIT_MILLISECONDS] = "ms"};

struct bench bench_begin(struct test *t, enum bench_unit unit)
{
    /* Otherwise the test's thread would queue behind the workers that it has to stop. */
    thread_set_priority(thread_current(), PRIORITY_HIGHEST);
    return (struct bench){
        .t = t,
        .unit = unit,
        .threads = options.threads ? options.threads : cpu_online_count(),
        .scope = options.shared ? FUTEX_SHARED : FUTEX_PRIVATE,
    };
}

static void add_number(struct text *text, enum bench_unit unit, uint64_t sample)
{
    if (unit == UNIT_MILLISECONDS)
        text_add(text, "%lu.%06lu", sample / MILLISECOND, sample % MILLISECOND);
    else
        text_add(text, "%lu.%03lu", sample / 1000, sample % 1000);
}

void text_add_sample(struct text *text, const struct bench *bench, uint64_t sample)
{
    add_number(text, bench->unit, sample);
    text_add(text, " %s", unit_names[bench->unit]);
}

void bench_end(struct bench *bench, const char *settings, ...)
{
    const char *name = strchr(bench->t->definition->name, '.') + 1;
    uint64_t deviation = spread_deviation(&bench->samples);
    struct text mean = TEXT(32), own = TEXT(128);

    thread_set_priority(thread_current(), PRIORITY_NORMAL);
    if (!test_ok(bench->t))
        return;
    add_number(&mean, bench->unit, spread_mean(&bench->samples));
    text_add_caller_args(&own, settings);
    log_note("bench: name=%s mean=%s unit=%s deviation_percent=%lu.%02lu setup_faults=%lu "
             "timed_faults=%lu cpus=%u threads=%u mlockall=%lu shared=%lu %s",
             name, mean.data, unit_names[bench->unit], deviation / 100, deviation % 100,
             bench->setup_faults, bench->timed_faults, cpu_online_count(), bench->threads,
             options.mlockall, options.shared, own.data);
    if (options.mlockall && bench->timed_faults)
        test_fail(bench->t, "%lu page faults in the timed part, expected none after mlockall",
                  bench->timed_faults);
    test_summary(bench->t,
                 "%s: %s %s (+-%lu.%02lu%%) with %u threads; page faults: %lu in set-up, "
                 "%lu timed.",
                 name, mean.data, unit_names[bench->unit], deviation / 100, deviation % 100,
                 bench->threads, bench->setup_faults, bench->timed_faults);
    test_pass(bench->t);
}

static bool out_of_memory(struct bench *bench, const char *what)
{
    test_error(bench->t, "%sout of memory for %s, with %u threads asked for and %lu KiB free",
               options.mlockall ? "mlockall: " : "", what, bench->threads, page_free_bytes() / KIB);
    return false;
}

static void lock_all(void *result)
{
    *(long *)result = sys_mlockall(LOCK_CURRENT | LOCK_FUTURE);
}

/* As a program does, from a first thread in ring 3. Page faults are counted from its end. */
static bool lock_memory(struct bench *bench)
{
    long *result = bench_alloc(bench, sizeof(*result), true);

    if (!result || !bench_start(bench, 1, lock_all, result, 0) || !bench_join(bench))
        return false;
    bench->process->space.faults = 0;
    return *result == 0 || out_of_memory(bench, "the process");
}

bool bench_open(struct bench *bench)
{
    bench->process = process_create();
    if (!bench->process)
        return out_of_memory(bench, "the process");
    process_enter(bench->process);
    return !options.mlockall || lock_memory(bench);
}

void bench_close(struct bench *bench)
{
    process_destroy(bench->process);
    bench->process = NULL;
}

void *bench_alloc(struct bench *bench, uint64_t size, bool touched)
{
    struct process *process = bench->process;
    void *memory = touched ? process_map_touched(process, size) : space_map(&process->space, size);

    if (!memory)
        out_of_memory(bench, "the heap");
    return memory;
}

static bool is_healthy(struct bench *bench)
{
    struct text crash = TEXT(TEST_TEXT_MAX);

    if (load_acquire(bench->process->space.starved))
        return out_of_memory(bench, "a page that was touched");
    if (process_describe_crash(bench->process, &crash))
        test_error(bench->t, "%s", crash.data);
    return !crash.length;
}

/* These waits have the watchdog for their deadline. */
bool bench_start(struct bench *bench, unsigned count, void (*function)(void *), void *arguments,
                 size_t stride)
{
    unsigned cpu = cpu_count();

    for (unsigned i = 0; i < count; i++) {
        struct thread *thread =
            process_add_thread(bench->process, "bench", function, (char *)arguments + i * stride);

        if (!thread)
            return out_of_memory(bench, "a thread's stack");
        cpu = cpu_next_online(cpu + 1) < cpu_count() ? cpu_next_online(cpu + 1) : 0;
        thread_pin(thread, cpu);
        thread_start(thread);
        watchdog_feed();
    }
    while (!process_is_blocked(bench->process) && !load_acquire(bench->process->crash))
        thread_sleep(TICK_NS);
    return is_healthy(bench);
}

bool bench_join(struct bench *bench)
{
    while (!process_join_for(bench->process, SECOND) && !load_acquire(bench->process->crash))
        continue;
    return is_healthy(bench);
}

void gate_pass(struct gate *gate)
{
    while (!load_acquire(gate->open))
        sys_futex_wait(&gate->open, FUTEX_PRIVATE, false, FOREVER);
}

void gate_open(struct gate *gate)
{
    bool irq = irq_save();

    store_release(gate->open, true);
    futex_wake((uintptr_t)&gate->open, FUTEX_PRIVATE, UINT32_MAX);
    irq_restore(irq);
}
